"""A logistic model with crossed random intercepts, by GPBoost with Laplace's approximation."""

import logging
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from flaplab.analysis.coefficient_errors import Errors, errors_of, freedom

Term = tuple[str, ...]
"""One factor, or several that interact."""
INTERCEPT = "intercept"


class Fit(NamedTuple):
    """`log_odds` and `errors` follow the columns of the design."""

    log_odds: np.ndarray
    errors: Errors
    df: int
    spreads: dict[str, float]  # each random effect's standard deviation


def design_of(factors: pd.DataFrame, terms: Sequence[Term]) -> pd.DataFrame:
    """A column for each term and level, as in R: a factor's first level is the reference.

    Columns are named by a term and its levels. One that adds nothing to those before is left out.
    """
    coded = factors[list({name for term in terms for name in term})].astype("category")
    names: list[tuple[Term, tuple]] = [((), ())]
    columns = [np.ones(len(factors))]
    for term in terms:
        for levels in product(*(coded[name].cat.categories.tolist()[1:] for name in term)):
            names.append((term, levels))
            columns.append(np.all([coded[n] == at for n, at in zip(term, levels, strict=True)], 0))
    matrix = np.column_stack(columns)
    products, kept = matrix.T @ matrix, [0]
    for place in range(1, len(names)):
        if np.linalg.matrix_rank(products[np.ix_(*[[*kept, place]] * 2)], hermitian=True) > len(
            kept
        ):
            kept.append(place)
    headings = pd.Index([names[place] for place in kept], tupleize_cols=False)
    return pd.DataFrame(matrix[:, kept], factors.index, headings)


def fit(correct: pd.Series, design: pd.DataFrame, groups: pd.DataFrame) -> Fit:
    """Each column of `groups`, from the person to the picture, has a random intercept."""
    import gpboost  # slow to import, and no other analysis needs it

    gpboost.register_logger(logging.getLogger(__name__))
    model = gpboost.GPModel(
        group_data=groups.to_numpy(),
        likelihood="bernoulli_logit",
        # The default, an iterative solver, only approximates the likelihood.
        matrix_inversion_method="cholesky",
        num_parallel_threads=1,
    )
    model.fit(correct.to_numpy(float), design.to_numpy(), {"delta_rel_conv": 1e-9})
    log_odds = model.get_coef().to_numpy().ravel()
    spreads = dict(zip(groups, np.sqrt(model.get_cov_pars().to_numpy()[0]), strict=True))
    errors = errors_of(correct.to_numpy(float), design.to_numpy(), log_odds, groups, spreads)
    df = min(freedom(design.to_numpy(), groups[name].to_numpy()) for name in groups)
    return Fit(log_odds, errors, df, spreads)
