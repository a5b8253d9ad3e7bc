"""The logistic mixed model of people's answers, with crossed effects of person and picture."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from flaplab.analysis.logistic import Fit, Term, design_of, fit
from flaplab.analysis.result import Result
from flaplab.analysis.sample import Sample
from flaplab.analysis.uncertainty import LEAST_IMAGES, NOBODY, Test

LEAST_PEOPLE = 4
_COLUMNS = {
    "effects": ["term", "level", "log_odds", "se", *Test._fields, "odds_ratio"],
    "terms": ["term", "chi_square", "term_df", "df", "p"],
    "spreads": ["effect", "sd", "count"],
}
_NEEDS = (
    f"{LEAST_PEOPLE} participants, {LEAST_IMAGES} images that two of them played, "
    "and both right and wrong answers in every condition"
)
_OPENMP = (
    "GPBoost, which fits this model, could not be loaded. It needs OpenMP: "
    "brew install libomp on a Mac, or apt install libgomp1 on Debian or Ubuntu."
)


def mixed_model(sample: Sample) -> Result:
    """Of all of people's trials, whether or not a model has played them."""
    # In a fixed order, since the optimiser's last digits depend on it.
    rows = sample.people.rows.sort_values(["cell", "trial", "correct"])
    rows = rows[rows["person"] != NOBODY]
    factors = pd.DataFrame({sample.condition: rows["level"]})
    terms: list[Term] = [(name,) for name in factors if factors[name].nunique() > 1]
    groups = pd.DataFrame({"assignment": pd.factorize(rows["person"])[0]}, rows.index)
    groups["stimulus"] = rows["image"]
    if rows["picture"].nunique() < rows["image"].nunique():
        groups["file_name"] = pd.factorize(rows["picture"])[0]
    try:
        tables = tables_of(rows["correct"], factors, terms, groups)
    except OSError as error:  # the other analyses of a report must still be made
        tables = {name: pd.DataFrame(columns=columns) for name, columns in _COLUMNS.items()}
        return Result(tables, sample.condition, sample.people_name, [str(error)], "", fault=_OPENMP)
    parts = [":".join(f"factor({name})" for name in term) for term in terms]
    parts += [f"(1 | {name})" for name in groups]
    excluded = f"; {sample.excluded_trials:,} more are excluded" if sample.excluded_trials else ""
    formula = f"correct ~ {' + '.join(parts)}, on {len(rows):,} trials{excluded}."
    notes = [formula] if len(tables["effects"]) else []
    return Result(tables, sample.condition, sample.people_name, notes, _NEEDS, sample.titles)


def tables_of(
    correct: pd.Series, factors: pd.DataFrame, terms: Sequence[Term], groups: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Empty where the data cannot carry the model."""
    found: dict[str, list[tuple]] = {name: [] for name in _COLUMNS}
    if _estimable(correct, factors, terms, groups):
        design = design_of(factors, terms)
        whole = fit(correct, design, groups)
        if whole.df > 0 and np.isfinite(whole.se).all():
            found["effects"] = [
                (*names, value, se, *Test.of(value, se, whole.df), np.exp(value))
                for names, value, se in zip(design, whole.log_odds, whole.se, strict=True)
            ]
            found["terms"] = list(_term_tests(correct, factors, terms, groups, whole))
            found["spreads"] = [
                (name, sd, groups[name].nunique()) for name, sd in whole.spreads.items()
            ]
    return {name: pd.DataFrame(found[name], columns=_COLUMNS[name]) for name in _COLUMNS}


def _estimable(
    correct: pd.Series, factors: pd.DataFrame, terms: Sequence[Term], groups: pd.DataFrame
) -> bool:
    """A condition that is missing, all right or all wrong has no finite log odds."""
    shared = (groups.groupby("stimulus")["assignment"].nunique() > 1).sum()
    if groups["assignment"].nunique() < LEAST_PEOPLE or shared < LEAST_IMAGES:
        return False
    return correct.nunique() == 2 and all(
        len(factors[list(term)].assign(correct=correct).drop_duplicates())
        == 2 * factors[list(term)].nunique().prod()
        for term in terms
    )


def _term_tests(
    correct: pd.Series,
    factors: pd.DataFrame,
    terms: Sequence[Term],
    groups: pd.DataFrame,
    whole: Fit,
) -> Iterator[tuple]:
    """The likelihood ratio for adding each term to those that do not contain it (type II)."""
    fits = {frozenset(terms): whole}
    for term in terms:
        others = frozenset(other for other in terms if not set(term) <= set(other))
        for chosen in {others, others | {term}} - set(fits):
            fits[chosen] = fit(correct, design_of(factors, sorted(chosen)), groups)
        without, with_it = fits[others], fits[others | {term}]
        ratio = max(0, 2 * (with_it.log_likelihood - without.log_likelihood))
        added = len(with_it.log_odds) - len(without.log_odds)
        # F in place of chi-square, as t is in place of z: few people give little certainty.
        yield ":".join(term), ratio, added, whole.df, special.fdtrc(added, whole.df, ratio / added)
