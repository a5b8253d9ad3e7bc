"""How well models that rated the scenes themselves agree with the raters' means."""

from typing import Any

import numpy as np
import pandas as pd

from flaplab.analysis.result import Result
from flaplab.expectations.correlation import LEAST_PAIRS, correlate
from flaplab.expectations.ratings import NUMBERS, Ratings
from flaplab.expectations.scenes import category_key

FIGURES = ["r", "ci_low", "ci_high", "ceiling", "ceiling_sd"]


def model_agreement(ratings: Ratings, models: pd.DataFrame, ceilings: pd.DataFrame) -> Result:
    """A row a model, category and measure.

    `models` has the models' rows of ratings.csv, and `ceilings` is the table of `reliability`.
    """
    rows = []
    for model, own in keyed(models).groupby("observer"):
        pairs = ratings.means.merge(own, on=["stimulus", "category"], suffixes=("", "_model"))
        for limit in ceilings.itertuples():
            both = pairs.loc[pairs["category"] == limit.category]
            both = both[[limit.measure, f"{limit.measure}_model"]].dropna()
            named = {"model": model, "category": limit.category, "measure": limit.measure}
            ceiling = {"ceiling": limit.ceiling, "ceiling_sd": limit.ceiling_sd}
            rows.append(named | ceiling | _correlation(*both.to_numpy(float).T))
    table = pd.DataFrame(rows, columns=["model", "category", "measure", "scenes", *FIGURES, "gap"])
    needs = "scenes that both raters and a model have rated"
    return Result({"model_raters": table}, "measure", ratings.observer, [], needs)


def keyed(models: pd.DataFrame) -> pd.DataFrame:
    """Named as in `Ratings`, and like those averaged over any conditions."""
    keys = ["observer", "stimulus", "category"]
    table = models.astype(dict.fromkeys(keys, str) | dict.fromkeys(NUMBERS, float))
    table["category"] = table["category"].map(category_key)
    return table.groupby(keys, as_index=False)[NUMBERS].mean()


def _correlation(people: np.ndarray, model: np.ndarray) -> dict[str, Any]:
    """With Fisher's 95% interval across scenes."""
    r, scenes = float(correlate(people, model)), len(people)
    if scenes <= LEAST_PAIRS:
        return {"scenes": scenes, "gap": f"needs {LEAST_PAIRS + 1} scenes that both have rated"}
    if np.isnan(r):
        return {"scenes": scenes, "gap": "one side gave every scene the same rating"}
    with np.errstate(divide="ignore"):  # r may be 1
        low, high = np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) / np.sqrt(scenes - 3))
    return {"scenes": scenes, "r": r, "ci_low": low, "ci_high": high}
