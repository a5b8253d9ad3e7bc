"""Lists the sets, and finds one page of a set's stimuli without reading the rest."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, func, or_, select

from app.records.stimuli import read_stimuli
from app.records.tables.stimuli import stimuli, stimulus_sets
from app.tasks.stimulus import Stimulus


class StimulusFilter(BaseModel):
    category: str = ""
    show: Literal["all", "kept", "dropped"] = "all"
    search: str = Field(
        "", max_length=200, description="A stimulus's name, or part of its category or file's name"
    )

    def conditions(self, set_id: int) -> list[ColumnElement[bool]]:
        conditions = [stimuli.c.set_id == set_id]
        if self.category:
            conditions.append(stimuli.c.category == self.category)
        if self.show != "all":
            conditions.append(stimuli.c.dropped == (self.show == "dropped"))
        if text := self.search.strip():
            within = stimuli.c["file_name", "category"]
            found = (each.icontains(text, autoescape=True) for each in within)
            conditions.append(or_(stimuli.c.name == text, *found))
        return conditions


def count_wanted(connection: Connection, set_id: int, wanted: StimulusFilter) -> int:
    return connection.execute(select(func.count()).where(*wanted.conditions(set_id))).scalar_one()


def read_page(
    connection: Connection, set_id: int, wanted: StimulusFilter, *, offset: int, limit: int
) -> list[Stimulus]:
    ids = select(stimuli.c.id).where(*wanted.conditions(set_id)).order_by(stimuli.c.id)
    return read_stimuli(connection, stimuli.c.id.in_(ids.offset(offset).limit(limit)))


def category_counts(connection: Connection, set_id: int) -> dict[str, int]:
    """Dropped stimuli included. Empty for whole scenes."""
    counts = select(stimuli.c.category, func.count()).filter_by(set_id=set_id)
    rows = connection.execute(counts.group_by(stimuli.c.category))
    return dict(sorted((category, count) for category, count in rows if category))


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
