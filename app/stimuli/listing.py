"""The sets at a glance."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from app.records.tables.stimuli import stimuli, stimulus_sets


@dataclass(frozen=True, slots=True)
class SetSummary:
    name: str
    origin: dict[str, Any]
    stimuli: int  # this and the next two leave out what is dropped
    photographs: int
    categories: int  # none in a set of whole scenes
    dropped: int


def list_sets(connection: Connection, *conditions: ColumnElement[bool]) -> list[SetSummary]:
    kept = ~stimuli.c.dropped
    rows = connection.execute(
        select(
            stimulus_sets.c.name,
            stimulus_sets.c.origin,
            func.count(stimuli.c.id).filter(kept),
            func.count(stimuli.c.picture.distinct()).filter(kept),
            func.count(stimuli.c.category.distinct()).filter(kept),
            func.count(stimuli.c.id).filter(~kept),
        )
        .outerjoin(stimuli)
        .where(stimulus_sets.c.name.is_not(None), *conditions)
        .group_by(stimulus_sets.c.id)
        .order_by(stimulus_sets.c.name)
    )
    return [SetSummary(*row) for row in rows]
