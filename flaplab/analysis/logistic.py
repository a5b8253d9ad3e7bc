"""A logistic model with crossed random intercepts, by GPBoost with Laplace's approximation."""

import logging
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

Term = tuple[str, ...]
"""One factor, or several that interact."""
INTERCEPT = "intercept"


class Fit(NamedTuple):
    """`log_odds`, `se` and `df` follow the columns of the design."""

    log_odds: np.ndarray
    se: np.ndarray
    df: int
    spreads: dict[str, float]  # each random effect's standard deviation
    log_likelihood: float


def design_of(factors: pd.DataFrame, terms: Sequence[Term]) -> pd.DataFrame:
    """A column for each term and level, as in R: a factor's lowest level is the reference."""
    columns = {(INTERCEPT, ""): np.ones(len(factors))}
    for term in terms:
        for levels in product(*(sorted(factors[name].unique())[1:] for name in term)):
            chosen = (factors[list(term)] == list(levels)).all(axis=1)
            columns[":".join(term), ":".join(map(str, levels))] = chosen.to_numpy(float)
    return pd.DataFrame(columns, factors.index)


def fit(correct: pd.Series, design: pd.DataFrame, groups: pd.DataFrame) -> Fit:
    """Each column of `groups` has a random intercept."""
    import gpboost  # slow to import, and no other analysis needs it

    gpboost.register_logger(logging.getLogger(__name__))
    model = gpboost.GPModel(
        group_data=groups.to_numpy(),
        likelihood="bernoulli_logit",
        # The default, an iterative solver, gives standard errors that are too small or missing.
        matrix_inversion_method="cholesky",
        num_parallel_threads=1,
    )
    model.fit(correct.to_numpy(float), design.to_numpy(), {"delta_rel_conv": 1e-9})
    log_odds, se = model.get_coef(std_err=True).to_numpy()
    spreads = dict(zip(groups, np.sqrt(model.get_cov_pars().to_numpy()[0]), strict=True))
    df = min(_freedom(design, groups[name]) for name in groups)
    return Fit(log_odds, se, df, spreads, -model.get_current_neg_log_likelihood())


def _freedom(design: pd.DataFrame, group: pd.Series) -> int:
    """The groups, less one for each effect that can only be seen between them."""
    between = (design.groupby(group).nunique() == 1).all()
    return group.nunique() - int(between.sum())
