"""Simulated raters, whose signal and noise are known. Their ratings are marked as simulated."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from flaplab.expectations.ratings import BOX_COLUMNS, COLUMNS, MEASURES, with_sides

LIMITS = {"likelihood": (0, 1), "x": (0, 1), "y": (0, 1), "area": (1e-4, 1)}


def simulate_ratings(
    truth: pd.DataFrame,
    *,
    raters: int = 11,
    noise: float = 1,
    sizes: Mapping[str, tuple[int, int]] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each rater reports the truth plus Gaussian noise of `noise` times its spread over scenes.

    `truth` has stimulus, category and the `MEASURES`. Pictures not in `sizes` are 640 x 480.
    """
    random = np.random.default_rng(seed)
    names = pd.DataFrame({"assignment": [f"sim-{number + 1}" for number in range(raters)]})
    table = names.merge(truth, how="cross")
    for measure in MEASURES:
        spread = table.groupby("category")[measure].transform("std")
        table[measure] += noise * spread * random.normal(size=len(table))
        table[measure] = table[measure].clip(*LIMITS.get(measure, (0.05, 20)))
    size = np.array([(sizes or {}).get(stimulus, (640, 480)) for stimulus in table["stimulus"]])
    table = with_sides(table, size[:, 1] / size[:, 0])
    table.loc[table["likelihood"] == 0, BOX_COLUMNS] = np.nan
    return table.assign(observer="simulated", excluded=0, file_name=table["stimulus"])[COLUMNS]
