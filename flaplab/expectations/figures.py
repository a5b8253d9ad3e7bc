"""Every figure, drawn from stored results."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from flaplab.analysis.result import Result
from flaplab.expectations import fusion_figures, rating_figures

# What `fit`, `predict` and `fuse` return: each part is a `Result.to_json()`.
Results = Mapping[str, Mapping[str, Any]]


class Drawing(NamedTuple):
    part: str
    table: str  # without rows in it there is nothing to draw
    draw: Callable[[Result], Figure]
    shows: Callable[[Mapping[str, Any]], bool] = lambda row: True


FIGURES = {
    "reliability": Drawing("reliability", "reliability", rating_figures.reliability_figure),
    "model_raters": Drawing("model_raters", "model_raters", rating_figures.model_raters_figure),
    "channels": Drawing("fit", "models", rating_figures.channels_figure),
    "comparisons": Drawing(
        "fit", "models", rating_figures.comparisons_figure, lambda row: not row["combination"]
    ),
    "weights": Drawing("fit", "weight_correlations", rating_figures.weights_figure),
    "roc": Drawing("fusion", "roc", fusion_figures.roc_figure),
    "decisions": Drawing("fusion", "scenes", fusion_figures.decisions_figure),
    "benefit": Drawing("fusion", "benefit", fusion_figures.benefit_figure),
}


def figure_names(results: Results) -> list[str]:
    """The figures that these results can give."""
    return [
        name
        for name, drawing in FIGURES.items()
        if drawing.part in results
        and any(
            drawing.shows(row) and not row.get("gap")
            for row in results[drawing.part]["tables"][drawing.table]
        )
    ]


def draw_figure(results: Results, name: str) -> Figure:
    part = results[FIGURES[name].part]
    tables = {title: pd.DataFrame(rows) for title, rows in part["tables"].items()}
    result = Result(tables, part["condition"], observer_of(part), part["notes"], needs="ratings")
    return FIGURES[name].draw(result)


def observer_of(part: Mapping[str, Any]) -> str:
    return "simulated" if part["simulated"] else "human"
