"""Intervals and tests that treat both pictures and people as sampled.

A statistic's error is written as a sum with a term for each row. Terms of one picture vary
together, and so do those of one person: the two-way cluster-robust variance of Cameron, Gelbach
and Miller (2011), in the jackknife's form, which holds up with few or unequal clusters.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

LEAST_IMAGES = 5
"""With fewer pictures than this, no interval or test is given."""
NOBODY = -1
"""The `person` of a row that no participant had a part in."""
NO_SPREAD = 1e-12


class Terms(NamedTuple):
    """The rows behind a statistic. Pictures and people are codes from 0."""

    error: np.ndarray
    share: np.ndarray  # of the statistic's weight; sums to 1
    picture: np.ndarray
    person: np.ndarray
    together: int = 1  # 2 where people are compared in pairs: a pair goes if either of them does


class Variance(NamedTuple):
    """`pictures` and `people` are effective counts, which are less where weights are unequal."""

    across_pictures: float
    added_by_people: float
    pictures: float
    people: float

    @property
    def se(self) -> float:
        return math.sqrt(self.across_pictures + self.added_by_people)

    @property
    def df(self) -> float:
        return max(1, min(self.pictures, self.people) - 1)

    @property
    def half_width(self) -> float:
        return float(special.stdtrit(self.df, 0.975)) * self.se


class Test(NamedTuple):
    """The 95% interval and the two-tailed test against 0. NaN is what the data cannot tell."""

    ci_low: float = math.nan
    ci_high: float = math.nan
    t: float = math.nan
    df: float = math.nan
    p: float = math.nan

    @classmethod
    def of(cls, value: float, se: float, df: float) -> "Test":
        reach, t = special.stdtrit(df, 0.975) * se, value / se
        return cls(value - reach, value + reach, t, df, float(2 * special.stdtr(df, -abs(t))))


@dataclass(frozen=True)
class Statistic:
    value: float
    sides: tuple[Terms, ...]

    def __sub__(self, other: "Statistic") -> "Statistic":
        negated = (side._replace(error=-side.error) for side in other.sides)
        return Statistic(self.value - other.value, (*self.sides, *negated))

    @cached_property
    def variance(self) -> Variance | None:
        """None with too few pictures or people, or where every picture gives the same."""
        if any(len(np.unique(side.picture)) < LEAST_IMAGES for side in self.sides):
            return None
        by_picture = [_jackknife(side.error, side.share, side.picture) for side in self.sides]
        errors, pictures = zip(*by_picture, strict=True)
        across = _squared_sums(np.hstack(errors), np.hstack([side.picture for side in self.sides]))
        added, people = _added_by_people(self.sides)
        found = Variance(across, added, min(pictures), people)
        return found if found.se > NO_SPREAD else None

    def test(self) -> Test:
        variance = self.variance
        return Test.of(self.value, variance.se, variance.df) if variance else Test()

    def interval(self, low: float | None = None, high: float = math.inf) -> tuple[float, float]:
        """Laid out in logs above a bound, and in log odds between two, so it stays within them."""
        if low is None:
            return self.test()[:2]
        if not self.variance or not low < self.value < high:
            return math.nan, math.nan
        above, reach = self.value - low, self.variance.half_width * np.array([-1, 1])
        if high == math.inf:
            ends = low + above * np.exp(reach / above)
        else:
            place = above / (high - low)
            ends = low + (high - low) * special.expit(
                special.logit(place) + reach / (above * (1 - place))
            )
        # Rounded, so that the order of the rows changes no digit.
        return round(float(ends[0]), 10), round(float(ends[1]), 10)


def average(statistics: Sequence[Statistic]) -> Statistic:
    count = len(statistics)
    sides = (side._replace(error=side.error / count) for each in statistics for side in each.sides)
    return Statistic(sum(each.value for each in statistics) / count, tuple(sides))


def image_shares(rows: pd.DataFrame) -> np.ndarray:
    """Each row's weight in a mean where every image weighs the same."""
    image = rows["image"].to_numpy(int)
    sizes = np.bincount(image)
    return 1 / (sizes[image] * np.count_nonzero(sizes))


def terms_of(rows: pd.DataFrame, error: np.ndarray, share: np.ndarray) -> Terms:
    return Terms(error, share, rows["picture"].to_numpy(int), rows["person"].to_numpy(int))


def mean_of(rows: pd.DataFrame, column: str) -> Statistic:
    """The mean of the images' means, from rows with the codes `image`, `picture` and `person`.

    A row with a `partner` is about two people.
    """
    values, share = rows[column].to_numpy(float), image_shares(rows)
    mean = float(np.average(values, weights=share)) if len(rows) else math.nan
    terms = terms_of(rows, share * (values - mean), share)
    if "partner" in rows:
        people = np.r_[terms.person, rows["partner"].to_numpy(int)]
        halves = np.tile(terms.error / 2, 2), np.tile(share / 2, 2)
        terms = Terms(*halves, np.tile(terms.picture, 2), people, together=2)
    return Statistic(mean, (terms,))


def _added_by_people(sides: tuple[Terms, ...]) -> tuple[float, float]:
    """How one person's terms vary together from picture to picture, and the count of people."""
    parts = []
    for error, share, picture, person, together in sides:
        if (own := person != NOBODY).any():
            scaled, count = _jackknife(together * error[own], together * share[own], person[own])
            if len(sides) == 1:
                # A mean over pairs is skewed by odd people, and needs half the degrees of freedom.
                # In a difference, their habits largely cancel.
                count = 1 + (count - 1) / together
            parts.append((scaled, count, person[own], picture[own]))
    if not parts:
        return 0, math.inf
    errors, counts, people, pictures = zip(*parts, strict=True)
    error, person, picture = np.hstack(errors), np.hstack(people), np.hstack(pictures)
    both, _ = pd.factorize(person * (picture.max() + 1) + picture)
    # Below 0 is chance, and would make an interval narrower than if people were all alike.
    added = np.maximum(0, _squared_sums(error, person) - _squared_sums(error, both))
    return float(added), min(counts)


def _jackknife(
    error: np.ndarray, share: np.ndarray, cluster: np.ndarray
) -> tuple[np.ndarray, float]:
    """Errors scaled to what leaving out their cluster changes, and Kish's count of clusters."""
    weight = np.bincount(cluster, share)
    count = np.count_nonzero(weight)
    rest = np.where(weight < 1 - 1e-9, 1 - weight, math.nan)
    effective = round(weight.sum() ** 2 / (weight**2).sum(), 9)
    return error * math.sqrt(1 - 1 / count) / rest[cluster], effective


def _squared_sums(error: np.ndarray, cluster: np.ndarray) -> float:
    return float((np.bincount(cluster, error) ** 2).sum())
