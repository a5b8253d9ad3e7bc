"""Two-tailed t-tests and their effect sizes. NaN marks a test that the data cannot carry."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from flaplab.analysis.uncertainty import LEAST_IMAGES, mean_and_sem

_NO_SPREAD = 1e-12


class Paired(NamedTuple):
    """First minus second, on the images that both have."""

    images: int
    first_mean: float
    second_mean: float
    difference: float
    ci_low: float = math.nan
    ci_high: float = math.nan
    paired_t: float = math.nan
    paired_df: float = math.nan
    paired_p: float = math.nan
    cohens_dz: float = math.nan


class Pooled(NamedTuple):
    """The paper's test, which treats every trial as independent."""

    pooled_t: float = math.nan
    pooled_df: float = math.nan
    pooled_p: float = math.nan
    cohens_d: float = math.nan


def paired(first: pd.Series, second: pd.Series) -> Paired:
    """Both hold one value for each image, and are joined by their index."""
    first, second = first.align(second, join="inner")
    count = len(first)
    difference, sem = mean_and_sem(first - second)
    means = count, first.mean(), second.mean(), difference
    if count < LEAST_IMAGES or sem < _NO_SPREAD:
        return Paired(*means)
    t, df = difference / sem, count - 1
    reach = special.stdtrit(df, 0.975) * sem
    bounds = difference - reach, difference + reach
    return Paired(*means, *bounds, t, df, _p(t, df), t / math.sqrt(count))


def pooled(first: pd.Series, second: pd.Series) -> Pooled:
    """Student's test for two independent samples."""
    if min(len(first), len(second)) < LEAST_IMAGES:
        return Pooled()
    df = len(first) + len(second) - 2
    spread = math.sqrt(sum(side.var(ddof=0) * len(side) for side in (first, second)) / df)
    if spread < _NO_SPREAD:
        return Pooled()
    effect = (first.mean() - second.mean()) / spread
    t = effect / math.sqrt(1 / len(first) + 1 / len(second))
    return Pooled(t, df, _p(t, df), effect)


def spearman(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """The rank correlation and its p. Importing scipy's takes longer than all the analyses."""
    if min(first.nunique(), second.nunique()) < 2:
        return math.nan, math.nan
    rho, df = first.rank().corr(second.rank()), len(first) - 2
    return rho, 0.0 if abs(rho) == 1 else _p(rho * math.sqrt(df / (1 - rho**2)), df)


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's correction for a family of tests."""
    ordered = p_values.dropna().sort_values()
    corrected = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return corrected.reindex(p_values.index)


def _p(t: float, df: int) -> float:
    return float(2 * special.stdtr(df, -abs(t)))
