"""What an export is made of. Analysts can export, so none of it holds a token or recruiter id."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, or_

from app.records.plans import Plan
from app.records.studies import Study
from app.records.tables.studies import Mode
from app.settings import Settings

Kind = Literal["text", "integer", "number", "flag", "time"]


class Column(NamedTuple):
    name: str
    kind: Kind
    description: str  # for the codebook


@dataclass(frozen=True)
class Scope:
    """What is being exported. Read through `connection`, which holds one snapshot."""

    connection: Connection
    settings: Settings
    study: Study
    mode: Mode
    plans: list[Plan]

    @property
    def assignments(self) -> ColumnElement[bool]:
        """A condition on the table `assignments`."""
        return or_(*(plan.holds(self.mode) for plan in self.plans))


@dataclass(frozen=True)
class Sheet:
    """One file. `rows` gives a value for each column, or whole Arrow tables; it is read once."""

    name: str  # lower-case letters
    description: str
    columns: Sequence[Column]
    rows: Iterable[Any]


@dataclass(frozen=True)
class Extra:
    """More columns. `values` gets some assignments' ids, and gives cells by each row's own id."""

    sheet: Literal["assignments", "trials"]
    columns: Sequence[Column]
    values: Callable[[list[int]], Mapping[int, Sequence[Any]]]
    otherwise: int | None = None  # each cell of a row that `values` leaves out
