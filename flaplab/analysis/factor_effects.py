"""What each factor does to one observer's accuracy, averaged over the other factors."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from flaplab.analysis.conditions import Conditions, level_name
from flaplab.analysis.uncertainty import Statistic, average


class Effect(NamedTuple):
    first: str
    second: str
    means: tuple[Statistic, Statistic]
    places: list[int]  # of the conditions that it rests on


def factor_effects(conditions: Conditions, means: Mapping[int, Statistic]) -> Iterator[Effect]:
    """The highest number against the lowest, or each word against the first.

    `means` are by condition. Both sides weigh the other factors' levels alike, so that uneven
    counts cannot pass one factor's effect off as another's.
    """
    levels = conditions.levels.loc[list(means)]
    for factor in conditions.varied:
        parts = list(levels.groupby(factor, observed=True))
        for level, ours in parts[1:][-1:] if conditions.is_numeric(factor) else parts[1:]:
            reference, theirs = parts[0]
            shared = [
                name
                for name in levels.columns.drop(factor)
                if ours[name].notna().any() and theirs[name].notna().any()
            ]
            sides = _alike_in(ours, shared), _alike_in(theirs, shared)
            if both := [key for key in sides[0] if key in sides[1]]:
                first, second = (
                    average([average([means[place] for place in side[key]]) for key in both])
                    for side in sides
                )
                places = [place for side in sides for key in both for place in side[key]]
                names = level_name(factor, level), level_name(factor, reference)
                yield Effect(*names, (first, second), places)


def _alike_in(levels: pd.DataFrame, factors: list[str]) -> dict[tuple[int, ...], list[int]]:
    groups: dict[tuple[int, ...], list[int]] = {}
    for place, *codes in zip(levels.index, *(levels[f].cat.codes for f in factors), strict=True):
        groups.setdefault(tuple(codes), []).append(place)
    return groups
