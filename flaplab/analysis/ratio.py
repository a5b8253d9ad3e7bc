"""Accuracy by context-object ratio (the paper's Fig. 5b)."""

import math

import numpy as np
import pandas as pd

from flaplab.analysis.accuracy import MEASURES
from flaplab.analysis.coverage import result_of
from flaplab.analysis.result import Result
from flaplab.analysis.sample import Sample, numeric
from flaplab.analysis.t_tests import spearman
from flaplab.analysis.uncertainty import LEAST_IMAGES, estimate

# Fixed half decades, so that a point stays in its place as data arrive and studies can be compared.
EDGES = [0, 3, 10, 30, 100, 300, math.inf]


def accuracy_by_ratio(sample: Sample, seed: int = 0) -> Result:
    """Accuracy in each bin of ratios, and its rank correlation with the ratio across images."""
    sample.require("context_object_ratio")
    bins, trends = [], []
    for series in sample.series:
        ratios = numeric(series.rows, "context_object_ratio").groupby(series.rows["cell"]).first()
        known = series.cells.assign(ratio=ratios).dropna(subset="ratio")
        for level, cells in known.groupby("level"):
            if len(cells) < LEAST_IMAGES:
                continue
            for place, part in cells.groupby(np.digitize(cells["ratio"], EDGES[1:-1])):
                where = *series.key, level, EDGES[place], EDGES[place + 1], part["ratio"].median()
                bins.append((*where, *estimate(part["correct"], seed), len(part)))
            trends.append(
                (*series.key, level, *spearman(cells["ratio"], cells["correct"]), len(cells))
            )
    key = ["observer", "matched_with", sample.condition]
    ranges = ["ratio_from", "ratio_below", "median_ratio"]
    return result_of(
        sample,
        f"{LEAST_IMAGES} images in one condition",
        accuracy=pd.DataFrame(bins, columns=[*key, *ranges, *MEASURES, "images"]),
        trend=pd.DataFrame(trends, columns=[*key, "spearman_rho", "p", "images"]),
    )
