"""How observers and conditions look and are named, in every figure."""

import zlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

from flaplab.analysis.sample import (
    ONE_CONDITION,
    PEOPLE,
    REPLAY,
    SIMULATED_REPLAY,
    replays_people,
    titled,
)

GREY = "#6b6b6b"
FAINT = "#e4e4e4"

# Okabe and Ito's colours and some of Tol's, which stay apart in colour blindness.
_COLOURS = ["#009E73", "#CC79A7", "#999933", "#882255", "#332288"]
_MARKERS = ["v", "D", "P", "X", "<", ">", "p"]


class LineStyle(NamedTuple):
    color: str
    marker: str
    linestyle: str = "-"


_FIXED = {
    "human": LineStyle("#111111", "o"),
    "simulated": LineStyle("#111111", "o"),
    "clicknet": LineStyle("#0072B2", "^"),
    "clicknet-humanclick": LineStyle("#56B4E9", "s", "--"),
    "clicknet-randprior": LineStyle("#009E73", "v"),
    "clicknet-random": LineStyle("#CC79A7", "X"),
    "default": LineStyle("#D55E00", "D"),
    "default-humanclick": LineStyle("#E69F00", "P", "--"),
}


def look(observer: str, taken: Collection[LineStyle] = ()) -> LineStyle:
    """An observer's colour depends on its name alone. Its marker moves on if the look is taken."""
    observer = observer.replace(SIMULATED_REPLAY, REPLAY)
    number = zlib.crc32(observer.encode())
    line = "--" if replays_people(observer) else "-"
    derived = LineStyle(_COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)], line)
    own = _FIXED.get(observer, derived)
    choices = (own._replace(marker=marker) for marker in [own.marker, *_MARKERS])
    return next((choice for choice in choices if choice not in taken), own)


def label(observer: str, titles: Mapping[str, str]) -> str:
    """The name in a legend or title."""
    if observer in PEOPLE:
        return "People" if observer == "human" else "Simulated participants"
    return plain(titled(observer, titles), 60)


def condition_name(condition: str) -> str:
    names = {"click_budget": "Clicks", "exposure_ms": "Exposure time (ms)", ONE_CONDITION: ""}
    return names.get(condition, condition)


def tick_name(condition: str, level: float) -> str:
    return "All trials" if condition == ONE_CONDITION else f"{level:g}"


def level_name(condition: str, level: float) -> str:
    if condition == "exposure_ms":
        return f"{level:g} ms"
    if condition != "click_budget":
        return tick_name(condition, level)
    return "1 click" if level == 1 else f"{level:g} clicks"


def plain(text: object, longest: int = 40) -> str:
    """Users' text, made safe from matplotlib's mathematics and XML's forbidden characters."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(shown) > longest:
        shown = shown[: longest - 1] + "…"
    return shown.replace("$", r"\$")
