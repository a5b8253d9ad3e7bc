"""Finds one page of a set's stimuli, without reading the rest."""

from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, func, select

from app.records.stimuli import read_stimuli
from app.records.tables.stimuli import stimuli
from app.tasks.stimulus import Stimulus


class StimulusFilter(BaseModel):
    category: str = ""
    show: Literal["all", "kept", "dropped"] = "all"
    search: str = Field("", max_length=200, description="A stimulus's name, or part of a file's")

    def conditions(self, set_id: int) -> list[ColumnElement[bool]]:
        conditions = [stimuli.c.set_id == set_id]
        if self.category:
            conditions.append(stimuli.c.category == self.category)
        if self.show != "all":
            conditions.append(stimuli.c.dropped == (self.show == "dropped"))
        if text := self.search.strip():
            in_file_name = stimuli.c.file_name.icontains(text, autoescape=True)
            conditions.append((stimuli.c.name == text) | in_file_name)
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
