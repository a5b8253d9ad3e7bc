"""The ratings that count: of one kind of observer, one a rater, scene and category."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from flaplab.errors import InputError
from flaplab.expectations.scenes import category_key

OBSERVERS = ("human", "simulated")
KEYS = ["assignment", "stimulus", "category"]
BOX_COLUMNS = ["x", "y", "width", "height", "area", "aspect_ratio"]
NUMBERS = ["likelihood", *BOX_COLUMNS]
COLUMNS = ["assignment", "observer", "excluded", "stimulus", "file_name", "category", *NUMBERS]
# What is modelled, with its name in tables and figures.
MEASURES = {
    "likelihood": "Likelihood",
    "x": "x position",
    "y": "y position",
    "area": "Area",
    "aspect_ratio": "Aspect ratio",
}


@dataclass(frozen=True)
class Ratings:
    table: pd.DataFrame  # KEYS and NUMBERS
    observer: str
    notes: list[str] = field(default_factory=list)

    @cached_property
    def categories(self) -> list[str]:
        return sorted(self.table["category"].unique())

    @cached_property
    def raters(self) -> set[str]:
        return set(self.table["assignment"])

    @cached_property
    def digest(self) -> str:
        """Differs whenever a rating that counts does."""
        rows = pd.util.hash_pandas_object(self.table, index=False)
        return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row a scene and category. A rating without a box stays out of the box's means."""
        groups = self.table.groupby(["stimulus", "category"])
        return groups[NUMBERS].mean().assign(raters=groups.size()).reset_index()


def select_ratings(frame: pd.DataFrame, observer: str | None = None) -> Ratings:
    """From a table with the `COLUMNS` of ratings.csv. People and simulated raters never mix."""
    if missing := [column for column in (*KEYS, "likelihood") if column not in frame]:
        raise InputError(f"The ratings have no column named {' or '.join(missing)}.")
    table = frame.reindex(columns=COLUMNS).astype(dict.fromkeys(NUMBERS, float))
    table = table[table["assignment"].notna() | table["observer"].isin(OBSERVERS)]  # not models'
    kinds = table["observer"].astype(object).fillna("human")
    observer = observer or _only_observer(set(kinds))
    table = table[kinds == observer]

    excluded = table["excluded"].astype(float) > 0
    unanswered = table["likelihood"].isna() & ~excluded
    table = table[~excluded & ~unanswered].astype(dict.fromkeys(KEYS, str))
    table["category"] = table["category"].map(category_key)
    table["area"] = table["area"].fillna(table["width"] * table["height"])
    table.loc[table["likelihood"] == 0, BOX_COLUMNS] = np.nan
    merged = table.groupby(KEYS, as_index=False)[NUMBERS].mean()

    counts = {
        "Left out as excluded": excluded.sum(),
        "Left out for having no likelihood": unanswered.sum(),
        "Averaged with the same rater’s earlier one": len(table) - len(merged),
        "Above zero but without a box": (merged["x"].isna() & (merged["likelihood"] > 0)).sum(),
    }
    notes = [f"{what}: {count:,} of the ratings." for what, count in counts.items() if count]
    return Ratings(merged, observer, notes)


def with_sides(table: pd.DataFrame, height_over_width: ArrayLike) -> pd.DataFrame:
    """Add the width and height that area and aspect ratio imply, in pictures of these shapes."""
    stretch = table["aspect_ratio"] / height_over_width
    return table.assign(
        width=np.sqrt(table["area"] / stretch).clip(upper=1),
        height=np.sqrt(table["area"] * stretch).clip(upper=1),
    )


def _only_observer(kinds: set[str]) -> str:
    if unknown := sorted(kinds - set(OBSERVERS)):
        raise InputError(f"The observer is human or simulated, but not {unknown[0]!r}.")
    if len(kinds) > 1:
        raise InputError(
            "The ratings are partly people's and partly simulated, and the two are never mixed. "
            "Choose with --observer human or --observer simulated."
        )
    return kinds.pop() if kinds else "human"
