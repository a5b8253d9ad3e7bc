"""Expectation ratings in brief: how likely each category seems, and where and how large."""

import pandas as pd

from flaplab.analysis.conditions import CONDITION
from flaplab.analysis.result import Result
from flaplab.analysis.sample import codes
from flaplab.analysis.uncertainty import mean_of

MEASURES = ["likelihood", "x", "y", "area", "aspect_ratio"]


def mean_ratings(ratings: pd.DataFrame) -> Result:
    """From the rows of ratings.csv. A likelihood of 0 has no box, and is in no box's mean."""
    scenes = ratings.groupby(["category", "stimulus"])[MEASURES].mean().reset_index()
    scene = codes(ratings, "stimulus")
    coded = ratings.assign(image=scene, picture=scene, person=codes(ratings, "assignment"))
    rows = []
    for category, own in coded.groupby("category"):
        for measure in MEASURES:
            means = scenes.loc[scenes["category"] == category, measure].dropna()
            interval = mean_of(own.dropna(subset=measure), measure).interval()
            rows.append((category, measure, means.mean(), means.sem(), *interval, len(means)))
    columns = ["category", "measure", "mean", "sem", "ci_low", "ci_high", "scenes"]
    people = "simulated" if (ratings["observer"] == "simulated").any() else "human"
    tables = {"scenes": scenes, "means": pd.DataFrame(rows, columns=columns)}
    return Result(tables, CONDITION, people, [], "a rated scene")
