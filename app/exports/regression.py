"""The table that is ready for a regression, and the levels of its factors."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.records.plans import people_name
from app.trials import arrow
from app.trials.columns import named
from app.trials.reader import TRIAL, TrialReader, cells_of
from app.trials.sheets import Column, Sheet
from flaplab.phrases import level_text

ABOUT = (
    "The trials that the analyses count, each observation once: participants' trials that are not "
    "excluded, their replays, and one row for a model's own play of each cell that they answered."
)
PERSON = Column(
    "person", "text", "The participant's pseudonym, or the name of a model that played by itself"
)
_KEPT = arrow.schema_of(
    [Column(name, "integer", "") for name in TRIAL] + named("correct chance confidence")
).append(pa.field("rt_ms", pa.float64()))


class RegressionRows:
    """Keeps what it needs of the trials as they pass, so that they are read only once."""

    def __init__(self, reader: TrialReader) -> None:
        self._reader = reader
        self._parts: dict[str, list[pa.Table]] = {
            name: [] for name in [people_name(reader.mode), *reader.plan.replayers]
        }
        self._cells: list[np.ndarray] = []
        everyone = reader.assignments
        self._included = everyone["assignment"].filter(~_is_set(everyone, "excluded"))

    def add(self, people: pa.Table, replays: Sequence[pa.Table]) -> None:
        included = np.isin(arrow.integers(people["assignment"]), arrow.integers(self._included))
        people = people.filter(included & ~_is_set(people, "interrupted"))
        self._cells.append(np.unique(cells_of(people)))
        for parts, rows in zip(self._parts.values(), [people, *replays], strict=True):
            rows = _comparable(
                rows.filter(arrow.places_in(rows["trial"], people["trial"]).is_valid())
            )
            parts.append(arrow.conform(rows, _KEPT))

    def __iter__(self) -> Iterator[pa.Table]:
        for observer, parts in self._parts.items():
            yield from (arrow.labelled(rows, observer=observer) for rows in parts)
        answered = np.concatenate(self._cells) if self._cells else np.empty(0)
        for model, rows in self._reader.own_plays.items():
            rows = _comparable(rows.filter(np.isin(cells_of(rows), answered)))
            yield arrow.labelled(rows, person=model)


def _comparable(rows: pa.Table) -> pa.Table:
    if not len(rows):
        return rows
    left_out = _is_set(rows, "trained_on") | _is_set(rows, "cannot_name")
    return rows.filter(~left_out & rows["correct"].is_valid().to_numpy())


def _is_set(rows: pa.Table, flag: str) -> np.ndarray:
    if flag not in rows.column_names:
        return np.zeros(len(rows), bool)
    return pc.fill_null(rows[flag].cast(pa.bool_()), False).to_numpy()


def levels_sheet(readers: Sequence[TrialReader]) -> Sheet:
    columns = [
        *named("plan"),
        Column("factor", "text", "The name of the factor's column"),
        Column("level", "text", "As in that column. The first is the mixed model's reference"),
        Column("between", "flag", "Each participant meets one level only"),
    ]
    rows = [
        (
            reader.plan.number,
            name,
            level_text(int(level) if isinstance(level, bool) else level),
            factor.between,
        )
        for reader in readers
        for name, factor in reader.factors.all.items()
        for level in factor.levels
    ]
    return Sheet("levels", "One row for each level of each factor, in order.", columns, rows)
