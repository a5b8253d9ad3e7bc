"""Fusion for one category, as rows of the result's tables."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from flaplab.expectations.choices import ALL_RATINGS, BASELINE, OWN_MEASURES
from flaplab.expectations.ratings import MEASURES
from models.expectations.classifier import FALSE_ALARMS, Decisions, decide, log_odds
from models.expectations.controls import CONTROLS, Lesson, control_priors
from models.expectations.detectors import best_scores
from models.expectations.features import Features
from models.expectations.fitted import ExpectationModel
from models.expectations.predicting import expectations, prediction_table
from models.expectations.sampling import Balanced

ACCURACY_COLUMNS = [
    *("category", "rated", "column", "control", "scenes", "accuracy", "sd", "auc"),
    *("gain", "gain_low", "gain_high", "rescued", "lost", "gap"),
]


def fuse_category(
    model: ExpectationModel,
    features: Features,
    category: str,
    tested: Balanced,
    examples: Balanced,
    seed: int,
) -> dict[str, list[dict[str, Any]]]:
    """A rated category gets every column and control; another gets all the ratings together."""
    scenes, truth, rated = tested.scenes, np.array(tested.truth), model.card.categories
    scores = best_scores(features.detector, scenes, category)
    expected = pd.DataFrame(
        expectations(model, scenes, features, "C"),
        columns=pd.MultiIndex.from_tuples(product(rated, MEASURES)),
    )
    # What each column adds to the score, or the reason that it cannot.
    priors: dict[str, ArrayLike] = {BASELINE: np.empty((len(scenes), 0))}
    if category in rated:
        for column, measures in OWN_MEASURES.items():
            values = expected[category][measures]
            priors[column] = "not fitted" if values.isna().any(axis=None) else values
    priors[ALL_RATINGS] = expected.dropna(axis=1)
    if category in rated:
        priors |= control_priors(Lesson(features, category, rated, examples, scenes))

    decisions = {
        column: decide(np.column_stack([log_odds(scores), prior]), truth, seed)
        for column, prior in priors.items()
        if not isinstance(prior, str)
    }
    accuracy = [
        {"category": category, "rated": category in rated, "scenes": len(scenes)}
        | {"column": column, "control": column in CONTROLS}
        | (decisions[column].against(decisions[BASELINE]) if column in decisions else {"gap": gap})
        for column, gap in priors.items()
    ]
    if category not in rated:
        return {"accuracy": accuracy}
    predicted = prediction_table(model, scenes, expected.to_numpy())
    by_scene = predicted[predicted["category"] == category].assign(
        present=truth, score=scores, outcome=_outcomes(decisions[BASELINE], decisions[ALL_RATINGS])
    )
    return {
        "accuracy": accuracy,
        "roc": _roc_rows(category, decisions),
        "scenes": by_scene.to_dict("records"),
    }


def _outcomes(before: Decisions, after: Decisions) -> ArrayLike:
    names = np.array([["wrong", "rescued"], ["lost", "right"]])
    return names[before.mostly_right.astype(int), after.mostly_right.astype(int)]


def _roc_rows(category: str, decisions: Mapping[str, Decisions]) -> list[dict[str, Any]]:
    return [
        {"category": category, "column": column, "false_alarms": false_alarms, "hits": hits}
        for column in (BASELINE, "likelihood", ALL_RATINGS)
        if column in decisions
        for false_alarms, hits in zip(FALSE_ALARMS, decisions[column].hit_rates(), strict=True)
    ]
