"""Decides whether a typed answer names an object. See docs/matching.md for the rules."""

from flaplab.answers.agreement import Agreement, cohens_kappa
from flaplab.answers.categories import categorise, category_names
from flaplab.answers.matching import MATCHER_VERSION, RULES, Match, match
from flaplab.answers.naming import NameCount, Naming, pool_names
from flaplab.answers.shipped import shipped_names
from flaplab.answers.synonyms import read_synonyms, synonym_sheet
from flaplab.answers.text import normalise

__all__ = [
    "MATCHER_VERSION",
    "RULES",
    "Agreement",
    "Match",
    "NameCount",
    "Naming",
    "categorise",
    "category_names",
    "cohens_kappa",
    "match",
    "normalise",
    "pool_names",
    "read_synonyms",
    "shipped_names",
    "synonym_sheet",
]
