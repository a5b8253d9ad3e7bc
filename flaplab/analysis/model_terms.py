"""Which of the factors and their interactions a logistic model of some answers can hold."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from flaplab.analysis.logistic import Term

MOST_FOR_THREE_WAY = 36  # conditions


class Terms(NamedTuple):
    fitted: list[Term]
    left_out: list[Term]  # interactions with a combination that is all right or all wrong
    parents: Mapping[str, str]

    def contains(self, term: Term, other: Term) -> bool:
        """A factor that applies at some levels of its parent refines that parent."""
        return set(other) <= {*term, *(self.parents.get(name) for name in term)}


def choose_terms(correct: pd.Series, factors: pd.DataFrame, parents: Mapping[str, str]) -> Terms:
    """Each factor and each pair, and all three of a small design that has three."""
    is_small = factors.shape[1] == 3 and len(factors.drop_duplicates()) <= MOST_FOR_THREE_WAY
    terms = Terms([], [], parents)
    for size in (1, 2, 3) if is_small else (1, 2):
        for term in combinations(factors, size):
            if any(parents.get(name) in term for name in term):
                continue
            lost = any(terms.contains(term, other) for other in terms.left_out)
            if size > 1 and (lost or not is_varied(correct, factors, term, parents)):
                terms.left_out.append(term)
            else:
                terms.fitted.append(term)
    return terms


def is_varied(
    correct: pd.Series, factors: pd.DataFrame, term: Term, parents: Mapping[str, str]
) -> bool:
    """A combination that is all right or all wrong has no finite log odds."""
    names = {*term, *(parents.get(name, name) for name in term)} & set(factors)
    return correct.groupby([factors[name] for name in names], observed=True).nunique().min() == 2
