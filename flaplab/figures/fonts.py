"""Fonts that are installed with Flaplab, so that a figure has the same letters on every machine.

matplotlib's own DejaVu Sans has Latin, Greek, Cyrillic, Arabic and Hebrew, which it joins and
orders itself. Each regional edition of Noto Sans CJK has Chinese, Japanese and Korean.
"""

import re
from dataclasses import replace

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
from noto_cjk_sans_jp_regular import FONT_PATH

_EAST_ASIAN = "Noto Sans CJK JP"
_EAST_ASIAN_LETTER = re.compile("[\u1100-\u11ff\u2e80-\uffef\U00020000-\U0003ffff]")


def add_fallback_font() -> None:
    """It comes last, so it changes no letter that a notebook's own figures could draw before."""
    fontManager.addfont(str(FONT_PATH))
    # It has one weight, and matplotlib would warn of that for every bold text.
    fontManager.ttflist.append(replace(fontManager.ttflist[-1], name=_EAST_ASIAN, weight=700))
    matplotlib.rcParams["font.family"] = [*matplotlib.rcParams["font.family"], _EAST_ASIAN]


def pdf_font_type(figure: Figure) -> int:
    """Type 42 stays editable, but is only for TrueType outlines, which Noto Sans CJK lacks."""
    texts = (text.get_text() for text in figure.findobj(Text))
    return 3 if any(map(_EAST_ASIAN_LETTER.search, texts)) else 42


def font_file(text: str) -> str:
    """For Pillow, which draws a text in one font."""
    return (
        str(FONT_PATH) if _EAST_ASIAN_LETTER.search(text) else fontManager.findfont("DejaVu Sans")
    )
