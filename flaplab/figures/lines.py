"""A table's observers as labelled lines."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from flaplab.analysis.result import Result
from flaplab.figures.style import GREY, label, look


class Line(NamedTuple):
    observer: str
    label: str
    rows: pd.DataFrame
    style: dict[str, Any]


def lines(result: Result) -> list[Line]:
    """A line for each model, and one for people on each different set of trials."""
    table = result.table
    theirs = table["observer"] == result.people
    sides: dict[bytes, tuple[pd.DataFrame, list[str]]] = {}
    for model, rows in table[theirs].groupby("matched_with", dropna=False, sort=False):
        numbers = rows.select_dtypes("number").to_numpy(float).tobytes()
        sides.setdefault(numbers, (rows, []))[1].extend([] if pd.isna(model) else [model])

    found = []
    for place, (rows, models) in enumerate(sides.values()):
        name, style = label(result.people, result.titles), look(result.people)._asdict()
        if len(sides) > 1 and models:
            others = f" and {len(models) - 1} more" if len(models) > 1 else ""
            with_all = others and len(models) == table["observer"][~theirs].nunique()
            name += ", same trials as " + (
                "the models" if with_all else label(models[0], result.titles) + others
            )
        elif len(sides) > 1:
            name += ", all trials"
        if place:
            colour = look(models[0], result.models).color if models else GREY
            style |= {"color": colour, "linestyle": ":", "markerfacecolor": "white"}
        found.append(Line(result.people, name, rows, style))
    for model, rows in table[~theirs].groupby("observer", sort=False):
        unmatched = ", not matched yet" if sides and rows["matched_with"].isna().all() else ""
        style = look(model, result.models)._asdict()
        found.append(Line(model, label(model, result.titles) + unmatched, rows, style))
    return found


def shifts(count: int, gap: float) -> np.ndarray:
    """Offsets that keep `count` marks at one place from hiding each other."""
    return (np.arange(count) - (count - 1) / 2) * min(gap, 0.75 / count)


def reach(rows: pd.DataFrame, centre: str) -> np.ndarray:
    """The 95% interval as lengths of an error bar."""
    return np.abs(rows[["ci_low", "ci_high"]].to_numpy(float).T - rows[centre].to_numpy(float))
