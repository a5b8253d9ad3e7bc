"""Rows and columns named by plain text, which draws several times as fast as ticks do."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

_GAP = 3.5  # points


def name_along(
    axes: Axes,
    side: Literal["left", "right", "bottom"],
    names: Sequence[str],
    size: float,
    color: str = "black",
) -> float:
    """Write the names at 0, 1, 2 and on, and give the points that they take up with their gaps."""
    if side == "bottom":
        axes.set_xticks([])
        transform, turn = axes.get_xaxis_text1_transform(_GAP)[0], 90
    else:
        axes.set_yticks([])
        beside = (
            axes.get_yaxis_text1_transform if side == "left" else axes.get_yaxis_text2_transform
        )
        transform, turn = beside(_GAP)[0], 0
    widest = max(names, key=_width)
    for place, name in enumerate(names):
        axes.text(
            *{"left": (0, place), "right": (1, place), "bottom": (place, 0)}[side],
            name,
            transform=transform,
            rotation=turn,
            rotation_mode="anchor",
            ha="left" if side == "right" else "right",
            va="center_baseline",
            fontsize=size,
            color=color,
            in_layout=name == widest,
        )
    return size * _width(widest) + 2 * _GAP


@lru_cache(4096)
def _width(name: str) -> float:
    """In points, at a size of one point."""
    font = FontProperties(size=100)
    return text_to_path.get_text_width_height_descent(name, font, ismath=False)[0] / 100
