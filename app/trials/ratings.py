"""The expectation task's ratings: one row for each scene, rater and category."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from sqlalchemy import Connection

from app.records.plans import find_plan
from app.records.studies import Study
from app.records.tables.studies import Mode
from app.settings import Settings
from app.trials import arrow
from app.trials.columns import named
from app.trials.fetching import fetch
from app.trials.people import DETAILS, TRIAL, answered, details_of
from app.trials.rows import PlanRows
from app.trials.sheets import Column, Scope, Sheet

if TYPE_CHECKING:
    import pandas as pd

_MEASURES = [
    *named("category"),
    Column("likelihood", "number", "From 0, very unlikely, to 1, very likely"),
    Column("x", "number", "The box's centre, as a fraction of the scene's width from the left"),
    Column("y", "number", "The box's centre, as a fraction of the scene's height from the top"),
    Column("width", "number", "The box's width, as a fraction of the scene's"),
    Column("height", "number", "The box's height, as a fraction of the scene's"),
    Column("area", "number", "The box's area, as a fraction of the scene's"),
    Column("aspect_ratio", "number", "The box's height over its width, in pixels"),
]


def ratings_sheet(parts: list[PlanRows]) -> Sheet:
    return Sheet(
        "ratings",
        "Expectation ratings: one row a scene, rater and category. A likelihood of 0 has no box.",
        named(
            "study mode plan assignment status observer excluded surplus trial stimulus file_name"
        )
        + _MEASURES,
        (table for part in parts for table in _ratings(part)),
    )


def ratings_frame(
    connection: Connection, settings: Settings, study: Study, mode: Mode, plan: int | None = None
) -> "pd.DataFrame":
    """The table of ratings.csv for one plan, by default the current one."""
    chosen = find_plan(connection, study, plan)
    scope = Scope(connection, settings, study, mode, [chosen])
    return arrow.whole(ratings_sheet([PlanRows(scope, chosen)])).to_pandas()


def _ratings(part: PlanRows) -> Iterator[pa.Table]:
    if "ratings" not in part.plan.design.task_type.Response.model_fields:
        return
    names = ["trial", *(column.name for column in _MEASURES)]
    for group in part.groups:
        answers = fetch(part.connection, answered(group, *TRIAL, DETAILS))
        keys = zip(answers["trial"].to_pylist(), answers["stimulus_id"].to_pylist(), strict=True)
        rows = [
            (trial, *_measures(rating, part.catalogue.stimuli[stimulus_id].size))
            for (trial, stimulus_id), details in zip(keys, details_of(answers), strict=True)
            for rating in details["ratings"]
        ]
        table = arrow.joined(arrow.from_rows(rows, names), answers.drop_columns("details"), "trial")
        yield part.described(arrow.labelled(table, observer=part.people))


def _measures(rating: dict[str, Any], scene: tuple[int, int]) -> tuple[Any, ...]:
    shape: tuple[float | None, ...] = (None,) * 6
    if box := rating.get("box"):
        width, height = box["width"], box["height"]
        aspect = height * scene[1] / (width * scene[0]) if width else None
        centre = box["x"] + width / 2, box["y"] + height / 2
        shape = *centre, width, height, width * height, aspect
    return rating["category"], rating["likelihood"], *shape
