"""Tests of accuracy: people against models, most clicks against fewest, model against model."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from flaplab.analysis.accuracy import SCORED
from flaplab.analysis.coverage import result_of
from flaplab.analysis.result import Result
from flaplab.analysis.sample import Sample, Series, replays_people
from flaplab.analysis.t_tests import COMPARISON, POOLED, comparison, holm, pooled
from flaplab.analysis.uncertainty import LEAST_IMAGES, Statistic, mean_of


class _Side(NamedTuple):
    observer: str
    level: float
    by_image: pd.Series
    counted: pd.Series  # the scores that the paper's test counts
    rows: pd.DataFrame
    by_trial: bool


def contrasts(sample: Sample) -> Result:
    """The table `tests` holds what concerns people or conditions, and `between_models` the rest."""
    models = [series for series in sample.series if series.observer != sample.people_name]
    pairs = [pair for match in sample.matches for pair in _by_level(match.people, match.model)]
    for series in [sample.people, *models]:
        sides = list(_sides(series).values())
        if len(sides) > 1:
            pairs.append((sides[-1], sides[0]))
    between = (pair for two in combinations(models, 2) for pair in _by_level(*_shared(*two)))
    needs = f"{LEAST_IMAGES} images played by two observers, or in each of two conditions"
    return result_of(sample, needs, tests=_tested(pairs), between_models=_tested(between))


def _sides(series: Series) -> dict[float, _Side]:
    trials = series.rows if series.by_trial else series.cells
    scores = dict(list(trials["correct"].groupby(trials["level"])))
    rows = dict(list(series.rows[[*SCORED, "trial"]].groupby(series.rows["level"])))
    return {
        level: _Side(
            series.observer,
            level,
            cells.set_index("image")["correct"],
            scores[level],
            rows[level],
            series.by_trial,
        )
        for level, cells in series.cells.groupby("level")
    }


def _by_level(first: Series, second: Series) -> Iterator[tuple[_Side, _Side]]:
    """For two series on the same cells."""
    return zip(_sides(first).values(), _sides(second).values(), strict=True)


def _shared(first: Series, second: Series) -> tuple[Series, Series]:
    both_replay = replays_people(first.observer) and replays_people(second.observer)
    key = "trial" if both_replay else "cell"
    return (
        Series(first.observer, second.observer, first.rows[first.rows[key].isin(second.rows[key])]),
        Series(
            second.observer, first.observer, second.rows[second.rows[key].isin(first.rows[key])]
        ),
    )


def _on_same_images(first: _Side, second: _Side) -> tuple[pd.Series, pd.Series]:
    return first.by_image.align(second.by_image, "inner")


def _tested(pairs: Iterable[tuple[_Side, _Side]]) -> pd.DataFrame:
    rows = [
        (
            *(first.observer, first.level, second.observer, second.level),
            *comparison(*_on_same_images(first, second), _gap(first, second)),
            *pooled(first.counted, second.counted),
        )
        for first, second in pairs
        if min(len(first.by_image), len(second.by_image)) >= LEAST_IMAGES
    ]
    names = ["first", "first_condition", "second", "second_condition"]
    table = pd.DataFrame(rows, columns=[*names, *COMPARISON, *POOLED])
    table.insert(table.columns.get_loc("cohens_dz"), "p_holm", holm(table["p"]))
    return table


def _gap(first: _Side, second: _Side) -> Statistic:
    """First minus second, on the images that both have."""
    ours = first.rows[first.rows["image"].isin(second.by_image.index)]
    theirs = second.rows[second.rows["image"].isin(first.by_image.index)]
    # Where a trial has a score to be set against, its picture's difficulty drops out at once.
    if not second.by_trial:
        gaps = ours.assign(gap=ours["correct"] - ours["image"].map(second.by_image))
    elif not first.by_trial:
        gaps = theirs.assign(gap=theirs["image"].map(first.by_image) - theirs["correct"])
    elif first.level == second.level:
        replayed = theirs.groupby("trial")["correct"].mean()
        gaps = ours.assign(gap=ours["correct"] - ours["trial"].map(replayed))
    else:
        return mean_of(ours, "correct") - mean_of(theirs, "correct")
    return mean_of(gaps, "gap")
