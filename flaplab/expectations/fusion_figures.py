"""What fusion does to a detector (the paper's Figure 5), and for which categories."""

from typing import Any

from matplotlib.figure import Figure

from flaplab.analysis.result import Result
from flaplab.expectations.choices import ALL_RATINGS, BASELINE, column_title
from flaplab.expectations.rating_figures import BLUE, GREEN, ORANGE, named_points
from flaplab.figures.canvas import framed, legend, panels
from flaplab.figures.style import FAINT, GREY, plain

AGAINST = {
    "baseline": "Accuracy of the detector alone (%)",
    "association": "Association with the rated categories (points)",
}
CURVES: dict[str, dict[str, Any]] = {
    BASELINE: {"color": "black", "linestyle": "--"},
    "likelihood": {"color": ORANGE},
    ALL_RATINGS: {"color": GREEN},
}
LABELLED_CATEGORIES = 15


@framed
def roc_figure(result: Result) -> Figure:
    table = result.tables["roc"]
    figure, grid = panels(table["category"].nunique(), (3.8, 3.8), across=2)
    entries: dict[str, object] = {}
    for axes, (category, rows) in zip(grid, table.groupby("category"), strict=True):
        for column, curve in rows.groupby("column", sort=False):
            lines = axes.plot(curve["false_alarms"], curve["hits"], **CURVES[column])
            entries[column_title(column)] = lines[0]
        axes.plot([0, 1], [0, 1], color=FAINT, zorder=0)
        axes.set(xlabel="False alarm rate", ylabel="Hit rate", title=plain(category))
    legend(figure, entries)
    return figure


@framed
def decisions_figure(result: Result) -> Figure:
    """Each scene by score and predicted likelihood, with those that fusion changed ringed."""
    table = result.tables["scenes"].astype({"likelihood": float})
    figure, grid = panels(table["category"].nunique(), (3.8, 3.8), across=2, share=False)
    ring = {"s": 60, "facecolors": "none"}
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        "Present": (table["present"], {"s": 7, "color": BLUE}),
        "Absent": (~table["present"], {"s": 7, "color": ORANGE}),
        "Rescued": (table["outcome"] == "rescued", {**ring, "edgecolors": GREEN}),
        "Lost": (table["outcome"] == "lost", {**ring, "edgecolors": "black", "marker": "s"}),
    }
    entries: dict[str, object] = {}
    for axes, category in zip(grid, table["category"].unique(), strict=True):
        for name, (chosen, style) in kinds.items():
            rows = table[chosen & (table["category"] == category)]
            entries[name] = axes.scatter("score", "likelihood", data=rows, **style)
        axes.set(xlabel="Detector’s best score", ylabel="Predicted likelihood")
        axes.set_title(plain(category))
    legend(figure, entries)
    return figure


@framed
def benefit_figure(result: Result) -> Figure:
    """The other categories' gains, against the detector's accuracy and against association."""
    table = 100 * result.tables["benefit"].set_index("category").astype(float)
    names = table["gain"].abs().nlargest(LABELLED_CATEGORIES).index
    figure, grid = panels(len(AGAINST), (4.2, 3.8))
    for axes, test in zip(grid, result.tables["benefit_correlations"].itertuples(), strict=True):
        axes.axhline(0, color=GREY, linewidth=0.8)
        named_points(axes, table[test.against], table["gain"], names, test)
        axes.set(xlabel=AGAINST[test.against], ylabel="Gain (percentage points)")
    return figure
