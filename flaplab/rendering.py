"""The one renderer of flap, blur and reveals, for people and models alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from flaplab.context import Pixels, altered
from flaplab.errors import InputError
from flaplab.geometry import Box, Point, Rect, Viewing, reveal_window


@dataclass(frozen=True, eq=False)
class Scene:
    """A photograph as a trial shows it. While `hidden`, nothing depends on the object's pixels."""

    sharp: Pixels  # (height, width, 3)
    flap: Rect  # the object's box
    viewing: Viewing
    hidden: bool = True  # the box is black

    @property
    def size(self) -> tuple[int, int]:
        return self.sharp.shape[1], self.sharp.shape[0]

    @cached_property
    def blurred(self) -> Pixels:
        """What an observer sees before the first click."""
        from scipy.ndimage import gaussian_filter  # slow to import, and reveals do without it

        smooth = gaussian_filter(
            self.sharp,
            self.viewing.blur_sigma,
            output=np.float32,
            mode="mirror",
            radius=self.viewing.blur_kernel // 2,
            axes=(0, 1),
        )
        blurred = np.rint(smooth).astype(np.uint8)
        if self.hidden:
            blurred[self.flap.slices] = 0
        return blurred

    def circle(self, click: Point) -> tuple[Rect, Pixels]:
        """A click's window and its RGBA pixels, which are all zero outside the circle."""
        window, inside = self._footprint(click)
        sharp = self.sharp[window.slices]
        pixels = np.full((*inside.shape, 4), 255, np.uint8)
        for channel in range(3):  # numpy is slow over an innermost axis of 3 or 4
            pixels[..., channel] = sharp[..., channel]
        pixels.view(np.uint32)[..., 0] *= inside
        return window, pixels

    def reveal(self, view: Pixels, click: Point) -> Rect:
        """Sharpen a click's circle in `view`, and return the window that may have changed."""
        window, inside = self._footprint(click)
        if self.viewing.one_circle:
            view[:] = self.blurred
        np.copyto(view[window.slices], self.sharp[window.slices], where=inside[..., None])
        return Rect(0, 0, *self.size) if self.viewing.one_circle else window

    def view(self, clicks: Iterable[Point] = ()) -> Pixels:
        """What an observer sees after these clicks."""
        view = self.blurred.copy()
        for click in clicks:
            self.reveal(view, click)
        return view

    def _footprint(self, click: Point) -> tuple[Rect, NDArray[np.bool_]]:
        width, height = self.size
        if not (0 <= click.x < width and 0 <= click.y < height):
            raise InputError(f"The click {click.x},{click.y} is outside the {width}x{height} frame")
        radius = self.viewing.radius
        window = reveal_window(click, radius, self.size)
        left, top = click.x - radius, click.y - radius
        inside = _disc(radius)[
            window.top - top : window.bottom - top, window.left - left : window.right - left
        ]
        return window, inside


def fit_frame(photograph: Image.Image, viewing: Viewing) -> Pixels:
    """The photograph at the frame's size, with nothing hidden."""
    return np.array(
        photograph.resize(viewing.frame_size(photograph.size), Image.Resampling.BICUBIC)
    )


def render_scene(
    photograph: Image.Image, box: Box, viewing: Viewing, *, hidden: bool = True
) -> Scene:
    """Hide `box` in an upright RGB photograph, unless told not to, and alter its context."""
    flap = viewing.flap(box, photograph.size)
    if hidden:  # resizing mixes neighbours, so the object must be gone before it
        photograph = photograph.copy()
        photograph.paste((0, 0, 0), box.covering(photograph.size))
    sharp = fit_frame(photograph, viewing)
    if hidden:
        sharp[flap.slices] = 0
    return Scene(altered(sharp, flap, viewing), flap, viewing, hidden)


@cache
def _disc(radius: int) -> NDArray[np.bool_]:
    offsets = np.arange(-radius, radius + 1)
    return offsets[:, None] ** 2 + offsets[None, :] ** 2 <= radius**2
