"""What an export is made of, and how another feature adds to it.

A feature's `export.py` may define any of these, and edits no other file:

    def extra_sheets(scope: Scope) -> list[Sheet]     more files
    def extra_columns(scope: Scope) -> list[Extra]    more columns of assignments or trials
    def fixations() -> Select                         eye fixations, which join the clicks

`fixations` selects `trial_id`, `index` (from 0), `x`, `y` (frame pixels), `time_ms` and
`duration_ms`. Analysts can export, so nothing here may hold a token or a recruiter's id.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, or_

from app.resources import import_modules
from app.results.plans import Plan
from app.settings import Settings
from app.studies.records import Study
from app.studies.tables import Mode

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


@cache
def hooks(name: str) -> list[Callable[..., Any]]:
    modules = import_modules("*/export.py")
    return [getattr(module, name) for module in modules if hasattr(module, name)]
