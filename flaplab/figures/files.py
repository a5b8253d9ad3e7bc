"""A figure as the bytes of a file."""

import io
import math
import threading
import zlib
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from flaplab.errors import InputError
from flaplab.figures.fonts import add_fallback_font, pdf_font_type

add_fallback_font()

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}

_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "text.hinting": "no_hinting",  # so that text is as wide in every format
}
# No dates, so that the same data give the same bytes.
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_type": zlib.Z_RLE}},
    "pdf": {"metadata": {"CreationDate": None}},
}
_MOST_PIXELS = 12_000_000
# matplotlib's settings belong to the process, and the server draws in threads.
_drawing = threading.Lock()


def render(figure: Figure, format: str) -> bytes:
    """SVG and PDF keep text editable; PNG has 300 dots an inch, up to 12 million pixels.

    The first call fixes the figure's layout.
    """
    if format not in MEDIA_TYPES:
        raise InputError(f"A figure can be {', '.join(MEDIA_TYPES)}, but not {format}.")
    file = io.BytesIO()
    dpi = min(300, int(math.sqrt(_MOST_PIXELS / figure.get_size_inches().prod())))
    with _drawing, matplotlib.rc_context(_SETTINGS):
        # Left to savefig, each file would cost a layout and a rehearsal of the whole drawing.
        if figure.axes and (layout := figure.get_layout_engine()):
            layout.execute(FigureCanvasAgg(figure).figure)
            figure.set_layout_engine(None)
        if format == "pdf":
            matplotlib.rcParams["pdf.fonttype"] = pdf_font_type(figure)
        figure.savefig(file, format=format, dpi=dpi if format == "png" else 150, **_OPTIONS[format])
    return file.getvalue()
