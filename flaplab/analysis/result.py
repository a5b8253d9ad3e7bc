"""What every analysis returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from flaplab.analysis.conditions import Conditions


@dataclass(frozen=True)
class Result:
    """Named tables, of which the first is the figure's, and sentences to show beside them."""

    tables: dict[str, pd.DataFrame]
    condition: str
    people: str
    """The observer that stands for people: human or simulated."""
    notes: list[str]
    needs: str
    """What the analysis waits for when it has nothing to show."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """What figures call the models, where that differs from their names in the tables."""
    fault: str | None = None
    """Why there is nothing to show, where it is not for lack of data."""
    conditions: Conditions = field(default_factory=lambda: Conditions(pd.DataFrame()))
    models: Sequence[str] = ()
    """All that the trials have, so that each has one colour in every figure."""

    @property
    def table(self) -> pd.DataFrame:
        return next(iter(self.tables.values()))

    @property
    def enough_data(self) -> bool:
        return not self.table.empty

    @property
    def message(self) -> str | None:
        """Why there is nothing to show, if so."""
        return (
            None if self.enough_data else self.fault or f"Not enough data: this needs {self.needs}."
        )

    def to_json(self) -> dict[str, Any]:
        """Plain lists and dictionaries, with None for every number that is not finite."""
        return {
            "condition": self.condition,
            "factors": self.conditions.factors,
            "simulated": self.people == "simulated",
            "enough_data": self.enough_data,
            "message": self.message,
            "notes": self.notes,
            "tables": {name: _records(table) for name, table in self.tables.items()},
        }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    known = table.notna() & ~table.isin([np.inf, -np.inf])
    return table.astype(object).where(known, None).to_dict("records")
