"""A distribution of distances in each condition, with every image weighing the same."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from flaplab.analysis.uncertainty import LEAST_IMAGES, mean_of

_QUANTILES = {"p05": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}
SUMMARY = [*_QUANTILES, "mean", "sem", "ci_low", "ci_high", "images"]


def summaries(distances: pd.DataFrame) -> Iterator[tuple[float, ...]]:
    """From rows with a `level` and a `distance`: the level, `SUMMARY` and the row count."""
    for level, rows in distances.dropna(subset="distance").groupby("level"):
        images = rows.groupby("image")["distance"]
        if images.ngroups >= LEAST_IMAGES:
            weights = 1 / images.transform("size").to_numpy()
            shares = list(_QUANTILES.values())
            quantiles = np.quantile(
                rows["distance"], shares, weights=weights, method="inverted_cdf"
            )
            means, interval = images.mean(), mean_of(rows, "distance").interval(low=0)
            yield level, *quantiles, means.mean(), means.sem(), *interval, len(means), len(rows)
