"""Which trials an analysis takes, as the page, the API and the command ask for them."""

from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Query
from pydantic import Field

from app.database.connection import Database
from app.records.plans import categories_of
from app.studies.choice import Choice
from app.trials.titles import cards_of, model_titles


class Filters(NamedTuple):
    """An empty tuple keeps everything."""

    condition: tuple[int, ...] = ()
    category: tuple[str, ...] = ()
    model: tuple[str, ...] = ()
    include_excluded: bool = False
    completed_only: bool = False
    points: float = 5  # the half-width of the wanted interval, in percentage points

    def given(self) -> dict[str, Any]:
        """Those that differ from the defaults."""
        defaults = self._field_defaults
        return {name: value for name, value in self._asdict().items() if value != defaults[name]}


def _filters(
    condition: Annotated[tuple[Annotated[int, Field(ge=0, le=10**6)], ...], Query()] = (),
    category: Annotated[tuple[str, ...], Query()] = (),
    model: Annotated[tuple[str, ...], Query()] = (),
    include_excluded: bool = False,
    completed_only: bool = False,
    points: Annotated[float, Query(ge=0.1, le=50, description="Wanted ± of the interval")] = 5,
) -> Filters:
    return Filters(condition, category, model, include_excluded, completed_only, points)


Filtered = Annotated[Filters, Depends(_filters)]


def filter_form(database: Database, choice: Choice, filters: Filters) -> dict[str, Any]:
    """What the template of the filters needs."""
    titles = model_titles(cards_of(database.settings, choice.plan))
    with database.read() as connection:
        categories = categories_of(connection, choice.plan)
    return {"filters": filters, "categories": categories, "titles": titles}
