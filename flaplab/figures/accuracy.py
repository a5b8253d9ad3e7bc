"""Accuracy by clicks or exposure time, and by context-object ratio."""

from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from flaplab.analysis.ratio import EDGES
from flaplab.analysis.result import Result
from flaplab.figures.canvas import framed, legend, panels, percent_axis
from flaplab.figures.lines import across_conditions, lines, reach, shifts
from flaplab.figures.style import level_name


@framed
def accuracy_figure(result: Result, intervals: bool = True) -> Figure:
    """Bars are the 95% interval, or without `intervals` the paper's SEM across images."""
    figure, (axes,) = panels(1, (6.4, 3.6))
    entries = {}
    for line, x in across_conditions(axes, result, lines(result)):
        bars = reach(line.rows, "accuracy") if intervals else line.rows["sem"]
        entries[line.label] = axes.errorbar(x, line.rows["accuracy"], bars, capsize=2, **line.style)
    percent_axis(axes, "Accuracy (%), " + ("95% interval" if intervals else "± the paper's SEM"))
    legend(figure, entries)
    return figure


@framed
def ratio_figure(result: Result) -> Figure:
    """A panel for each condition. A bin of one image is in the table only."""
    levels, drawn = np.unique(result.table[result.condition]), lines(result)
    figure, grid = panels(len(levels), (3.6, 2.5), across=2)
    ranges = [f"{low}–{high}" for low, high in pairwise(EDGES[1:-1])]
    names = [f"<{EDGES[1]}", *ranges, f"≥{EDGES[-2]}"]
    entries = {}
    for axes, level in zip(grid, levels, strict=True):
        for line, shift in zip(drawn, shifts(len(drawn), 0.1), strict=True):
            rows = line.rows[(line.rows[result.condition] == level) & line.rows["sem"].notna()]
            x = np.searchsorted(EDGES, rows["ratio_from"]) + shift
            bars = reach(rows, "accuracy")
            entries[line.label] = axes.errorbar(
                x, rows["accuracy"], bars, markersize=4.5, linewidth=1.2, **line.style
            )
        axes.set_xticks(range(len(names)), names, fontsize=8)
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.set_title(level_name(result.condition, level), fontsize=10)
    percent_axis(grid[0], "")
    for axes in grid[-2:]:
        axes.set_xlabel("Context-object ratio")
    for axes in grid[::2]:
        axes.set_ylabel("Accuracy (%), 95% interval")
    legend(figure, entries)
    return figure
