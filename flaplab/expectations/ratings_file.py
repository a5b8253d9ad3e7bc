"""Reads a table of ratings: a study's ratings.csv, or a lab's own."""

import math
from pathlib import Path

import pandas as pd

from flaplab.errors import InputError
from flaplab.expectations.ratings import BOX_COLUMNS, COLUMNS, OBSERVERS
from flaplab.tabular import Row, read_table
from flaplab.tabular.numbers import ABSENT

REQUIRED = ["assignment", "category", "likelihood"]
ALIASES = {
    "assignment": ["rater", "rater id", "subject", "subject id", "participant", "participant id"],
    "stimulus": ["scene", "scene id", "image id"],
    "file_name": ["image", "picture", "file"],
    "category": ["object", "target"],
    "likelihood": ["rating", "probability"],
    "x": ["xpos", "centre x", "center x"],
    "y": ["ypos", "centre y", "center y"],
    "width": ["w"],
    "height": ["h"],
    "area": ["scale"],
    "aspect_ratio": ["aspect"],
}
WORDS = dict.fromkeys(["true", "yes"], 1) | dict.fromkeys([*ABSENT, "false", "no"], 0)


def read_ratings(
    source: Path | bytes, name: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Every row, checked, with the `COLUMNS` of ratings.csv."""
    optional = [column for column in COLUMNS if column not in REQUIRED] + ["mode", "plan"]
    table = read_table(
        source, required=REQUIRED, optional=optional, aliases=ALIASES, name=name, encoding=encoding
    )
    if not {"stimulus", "file_name"} & set(table.columns):
        raise InputError(f"{table.name} has no column named stimulus, scene, file_name or image.")
    if not table:
        raise InputError(f"{table.name} has a header but no ratings.")
    ratings, files = [], dict[object, object]()
    for row in table:
        if not row["assignment"] and row["observer"].casefold() not in ("", *OBSERVERS):
            continue  # a model that rated the scene
        rating = _names(row) | _numbers(row)
        if files.setdefault(rating["stimulus"], rating["file_name"]) != rating["file_name"]:
            raise row.error(
                f"the scene {rating['stimulus']!r} is {rating['file_name']!r} here, but "
                f"{files[rating['stimulus']]!r} above. Give each picture its own scene name."
            )
        ratings.append(rating)
    for column, fix in (("mode", "--mode"), ("plan", "--plan")):
        if len({row[column].casefold() for row in table} - {""}) > 1:
            raise InputError(
                f"{table.name} has the ratings of more than one {column}, which are never pooled. "
                f"Export one with {fix}, or remove the column to pool them."
            )
    return pd.DataFrame(ratings, columns=COLUMNS)


def _names(row: Row) -> dict[str, object]:
    names = {
        "assignment": row["assignment"],
        "stimulus": row["stimulus"] or row["file_name"],
        "file_name": row["file_name"] or row["stimulus"],
        "category": row["category"],
    }
    if empty := [column for column, text in names.items() if not text]:
        raise row.error(f"{empty[0]} is empty.")
    observer = row["observer"].casefold() if "observer" in row.table.columns else "human"
    if observer not in OBSERVERS:
        raise row.error(
            f"observer is {row['observer'][:40]!r}, but must be human or simulated. "
            "Raters' names go in a column named rater."
        )
    excluded = WORDS.get(row["excluded"].casefold())
    if excluded is None and (excluded := row.integer("excluded")) not in (0, 1):
        raise row.error(f"excluded is {excluded}, but must be 0 or 1.")
    return {**names, "observer": observer, "excluded": excluded}


def _numbers(row: Row) -> dict[str, float]:
    likelihood = _number(row, "likelihood")
    # Beside a likelihood of zero, programs write zeros or -1 where there is no box.
    box = {column: _number(row, column) for column in BOX_COLUMNS} if likelihood > 0 else {}
    return {"likelihood": likelihood, **box}


def _number(row: Row, column: str) -> float:
    if row.lacks(column):
        return math.nan
    value = row.number(column)
    if column == "aspect_ratio":
        if value <= 0:
            raise row.error(f"aspect_ratio is {value:g}, but height over width is above 0.")
    elif not 0 <= value <= 1:
        fix = "Rescale the ratings" if column == "likelihood" else "Give fractions of the scene"
        raise row.error(f"{column} is {value:g}, but must be from 0 to 1. {fix}.")
    return value
