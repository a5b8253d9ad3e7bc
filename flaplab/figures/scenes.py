"""A scene's picture in a figure: its flap, and heat laid over it."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from PIL import Image

from flaplab.rendering import Pixels


def glowing(picture: Pixels, heat: np.ndarray | None) -> Pixels:
    """Brighter where there is more heat, over grey, since the scene's colours would pass for it."""
    grey = Image.fromarray(picture).convert("L").convert("RGB")
    if heat is None:
        return np.asarray(grey)
    levels = Image.fromarray((255 * heat / (heat.max() or 1)).astype(np.uint8))
    levels = levels.resize(grey.size, Image.Resampling.BILINEAR)
    levels.putpalette(colormaps["inferno"](np.arange(256), bytes=True)[:, :3].tobytes())
    return np.asarray(Image.blend(grey, levels.convert("RGB"), 0.65))


def outline_flap(axes: Axes, flap: Sequence[float], x: float = 0, y: float = 0) -> None:
    """A small flap is otherwise lost in its picture, whose top left corner is at `x` and `y`."""
    left, top, right, bottom = flap
    corner = x + left, y + top
    axes.add_artist(Rectangle(corner, right - left, bottom - top, fill=False, ec="white", lw=0.7))
