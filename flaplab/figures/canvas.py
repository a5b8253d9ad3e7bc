"""The frame round every figure: panels, notes, and the mark on simulated data."""

import functools
import math
import textwrap
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from flaplab.analysis.result import Result
from flaplab.figures.style import FAINT, GREY, plain

Options = ParamSpec("Options")
_NOTE_INCHES = 0.13
_LETTERS_AN_INCH = 16


def framed(
    draw: Callable[Concatenate[Result, Options], Figure],
) -> Callable[Concatenate[Result, Options], Figure]:
    """Make a drawing function honest: it says when data are lacking, left out or simulated."""

    @functools.wraps(draw)
    def figure_of(result: Result, /, *args: Options.args, **kwargs: Options.kwargs) -> Figure:
        if result.message is None:
            figure = draw(result, *args, **kwargs)
        else:
            figure = Figure(figsize=(6.4, 2))
            message = textwrap.fill(result.message, 64)
            figure.text(0.5, 0.55, message, ha="center", va="center", color=GREY, fontsize=11)
        notes = str(figure.get_label()).splitlines() + result.notes
        add_notes(figure, notes, simulated=result.people == "simulated")
        return figure

    return figure_of


def remark(figure: Figure, note: str) -> None:
    """Adds a note about the drawing itself, for `framed` to write below it."""
    figure.set_label(f"{figure.get_label()}{note}\n")


def add_notes(figure: Figure, notes: list[str], *, simulated: bool) -> None:
    """Lay the figure out, above a margin for its notes."""
    width, height = figure.get_size_inches()
    letters = int(width * _LETTERS_AN_INCH)
    lines = [line for note in notes for line in textwrap.wrap(note, letters)]
    below = _NOTE_INCHES * len(lines) + 0.2 * simulated + 0.1
    total = height + below
    figure.set_size_inches(width, total)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=(0, below / total, 1, height / total)))
    text = "\n".join(plain(line, letters) for line in lines)
    figure.text(0.1 / width, 0.06 / total, text, va="bottom", color=GREY, fontsize=7.5)
    if simulated:
        mark = "SIMULATED DATA: no person gave these answers"
        figure.text(
            0.1 / width, (below - 0.06) / total, mark, va="top", color="#B34700", weight="bold"
        )


def panels(
    count: int, size: tuple[float, float], across: int = 1, share: bool = True, grid: bool = True
) -> tuple[Figure, list[Axes]]:
    """Panels of `size` inches each, in a figure wide enough for a legend."""
    columns = min(count, across)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(6.4, size[0] * columns), size[1] * rows))
    made: list[Axes] = []
    for index in range(count):
        shared = made[0] if share and made else None
        axes = figure.add_subplot(rows, columns, index + 1, sharey=shared, axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        if grid:
            axes.grid(axis="y", color=FAINT)
        made.append(axes)
    return figure, made


def percent(fraction: float, _position: float) -> str:
    """A tick's label."""
    return f"{round(100 * fraction, 6):g}".replace("-", "−")


def percent_axis(axes: Axes, name: str) -> None:
    """Label the y axis, whose values are fractions, in percent from zero."""
    top = min(1.03, axes.get_ylim()[1] * 1.05)
    axes.set_ylim(-0.02 * top, top)  # so that a marker at zero shows whole
    axes.yaxis.set_major_formatter(percent)
    axes.set_ylabel(name)


def legend(figure: Figure, entries: dict[str, Any]) -> None:
    """Add room above the panels for a legend. `entries` maps each label to its artist."""
    room = int(figure.get_figwidth() / (0.6 + 0.068 * max(map(len, entries))))
    rows = math.ceil(len(entries) / max(1, room))
    figure.set_figheight(figure.get_figheight() + 0.2 * rows)
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside upper center",
        ncols=math.ceil(len(entries) / rows),
        frameon=False,
        fontsize=9,
    )
