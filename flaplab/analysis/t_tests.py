"""Two-tailed tests of a difference, with effect sizes. NaN marks what the data cannot carry."""

import math

import numpy as np
import pandas as pd
import scipy  # which loads its slow parts on first use

from flaplab.analysis.uncertainty import LEAST_IMAGES, NO_SPREAD, Statistic, Test

COMPARISON = ["images", "first_mean", "second_mean", "difference", *Test._fields, "cohens_dz"]
POOLED = ["pooled_t", "pooled_df", "pooled_p", "cohens_d"]


def comparison(first: pd.Series, second: pd.Series, difference: Statistic) -> tuple[float, ...]:
    """The columns `COMPARISON`, from each side's means on the same images."""
    gaps = first - second
    effect = gaps.mean() / gaps.std() if gaps.std() > NO_SPREAD else math.nan
    return len(gaps), first.mean(), second.mean(), gaps.mean(), *difference.test(), effect


def pooled(first: pd.Series, second: pd.Series) -> tuple[float, ...]:
    """The columns `POOLED`: the paper's test, which treats every trial as independent."""
    if min(len(first), len(second)) < LEAST_IMAGES or max(first.std(), second.std()) < NO_SPREAD:
        return (math.nan,) * len(POOLED)
    sides = [(side.mean(), side.std(), len(side)) for side in (first, second)]
    t, p = scipy.stats.ttest_ind_from_stats(*sides[0], *sides[1])
    return t, len(first) + len(second) - 2, p, t * math.sqrt(1 / len(first) + 1 / len(second))


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's correction for a family of tests."""
    ordered = p_values.dropna().sort_values()
    corrected = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return corrected.reindex(p_values.index)
