"""Accuracy in each condition, for people and each model (the paper's Fig. 3 and S4)."""

from collections.abc import Sequence

import pandas as pd

from flaplab.analysis.coverage import coverage, result_of
from flaplab.analysis.result import Result
from flaplab.analysis.sample import Sample, Selection
from flaplab.analysis.uncertainty import mean_of

MEASURES = ["accuracy", "sem", "ci_low", "ci_high"]
SCORED = ["image", "picture", "person", "correct"]


def compare_accuracy(
    trials: pd.DataFrame,
    condition: str | Sequence[str] | None = None,
    *,
    selection: Selection | None = None,
) -> Result:
    """Mean accuracy across images in each condition. `condition` names the factors' columns.

    In the table `accuracy`, a row with `matched_with` is one side of a comparison on shared cells,
    and a row without it covers all of that observer's trials. The table `coverage` counts what
    each model's comparison leaves out.
    """
    return accuracy(Sample(trials, condition, selection))


def accuracy(sample: Sample) -> Result:
    """`compare_accuracy` for a sample that is already prepared."""
    rows = []
    everything = [sample.people] if sample.matches else []
    for series in sample.series + everything:
        trials = dict(list(series.rows[SCORED].groupby(series.rows["level"])))
        for level, cells in series.cells.groupby("level"):
            counts = (
                cells["exact"].mean(),
                len(cells),
                cells["trials"].sum(),
                cells["chance"].mean(),
            )
            rows.append((*series.key, level, *measures(cells, trials[level]), *counts))
    columns = ["observer", "matched_with", sample.condition, *MEASURES, "exact", "images", "trials"]
    table = without_empty_chance(pd.DataFrame(rows, columns=[*columns, "chance"]))
    return result_of(sample, "a scored trial", accuracy=table, coverage=coverage(sample))


def without_empty_chance(table: pd.DataFrame) -> pd.DataFrame:
    """Typed answers have no chance level."""
    return table if table["chance"].notna().any() else table.drop(columns="chance")


def measures(cells: pd.DataFrame, trials: pd.DataFrame) -> tuple[float, ...]:
    """`MEASURES` of some cells of one condition and their trials. The SEM is the paper's."""
    scores = cells["correct"]
    return scores.mean(), scores.sem(), *mean_of(trials, "correct").interval(0, 1)
