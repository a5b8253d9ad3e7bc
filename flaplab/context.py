"""Ways to alter the context of an object, as Zhang, Tseng and Kreiman (2020) did.

Each takes a (height, width, 3) frame and the object's box, and gives a new frame. Those that alter
the context neither read nor change a pixel in the box.
"""

import math
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from flaplab.geometry import Box, Rect, Size, Viewing, kernel_for

Pixels = NDArray[np.uint8]
GREY = 128  # also the page's colour before and after a timed picture


def altered(frame: Pixels, box: Rect, viewing: Viewing) -> Pixels:
    """The frame as `viewing` asks for it."""
    frame = blurred_object(frame, box, viewing.object_sigma)
    match viewing.context:
        case "full":
            return frame
        case "none":
            return box_alone(frame, box)
        case "window":
            return windowed(frame, box, viewing.window_ratio)
        case "blurred":
            return blurred_context(frame, box, viewing.context_sigma)
        case "jigsaw":
            return jigsaw(frame, box, viewing.jigsaw_grid, viewing.context_seed)
        case "scrambled":
            return scrambled_context(frame, box, viewing.context_seed)


def box_alone(frame: Pixels, box: Rect) -> Pixels:
    """The box in its place, on grey."""
    return _pasted(frame, box, onto=np.full_like(frame, GREY))


def windowed(frame: Pixels, box: Rect, ratio: float) -> Pixels:
    """The box with `ratio` times its area of context round it, on grey."""
    return box_alone(frame, window(box, ratio, (frame.shape[1], frame.shape[0])))


def window(box: Rect, ratio: float, size: Size) -> Rect:
    """Centred on the box and of its shape, as far as the frame allows.

    At an edge it moves inward, and then grows the other way, so that the ratio holds until the
    window is the whole frame.
    """
    box_width, box_height = box.right - box.left, box.bottom - box.top
    area = (1 + ratio) * box_width * box_height
    height = min(size[1], round(area / min(size[0], box_width * math.sqrt(1 + ratio))))
    width = min(size[0], max(box_width, round(area / height)))
    left = min(max(0, box.left - (width - box_width) // 2), size[0] - width)
    top = min(max(0, box.top - (height - box_height) // 2), size[1] - height)
    return Rect(left, top, left + width, top + height)


def blurred_context(frame: Pixels, box: Rect, sigma: float) -> Pixels:
    """A Gaussian blur of all but the box, whose colours do not spread into it."""
    return _blurred_within(frame, _outside(frame, box), sigma)


def blurred_object(frame: Pixels, box: Rect, sigma: float) -> Pixels:
    """A Gaussian blur of the box alone, into which the context's colours do not spread."""
    result, inside = frame.copy(), frame[box.slices]
    result[box.slices] = _blurred_within(inside, np.ones(inside.shape[:2], bool), sigma)
    return result


def jigsaw(frame: Pixels, box: Rect, grid: int, seed: int = 0) -> Pixels:
    """Cut into `grid` x `grid` pieces. Those that touch the box stay, and every other moves.

    With fewer than two `loose_pieces`, nothing can move.
    """
    pieces = loose_pieces(box, grid, (frame.shape[1], frame.shape[0]))
    result, random = frame.copy(), _random(seed, box)
    order = unmoved = np.arange(len(pieces))
    while len(pieces) > 1 and (order == unmoved).any():
        order = random.permutation(len(pieces))
    for place, piece in zip(pieces, (pieces[index] for index in order), strict=True):
        # Where the grid does not divide the frame, pieces differ in size by a pixel.
        rows = np.linspace(piece.top, piece.bottom - 1, place.bottom - place.top)
        columns = np.linspace(piece.left, piece.right - 1, place.right - place.left)
        result[place.slices] = frame[np.ix_(rows.round().astype(int), columns.round().astype(int))]
    return result


def loose_pieces(box: Rect, grid: int, size: Size) -> list[Rect]:
    """The pieces of a jigsaw that hold no part of the box."""
    across, down = (pairwise(sorted({side * n // grid for n in range(grid + 1)})) for side in size)
    return [
        Rect(left, top, right, bottom)
        for (top, bottom), (left, right) in product(down, across)
        if right <= box.left or box.right <= left or bottom <= box.top or box.bottom <= top
    ]


def can_be_shuffled(box: Box, source: Size, viewing: Viewing) -> bool:
    """False where a jigsaw of several pieces would leave this photograph as it is."""
    grid, flap = viewing.jigsaw_grid, viewing.flap(box, source)
    return grid == 1 or len(loose_pieces(flap, grid, viewing.frame_size(source))) > 1


def scrambled_context(frame: Pixels, box: Rect, seed: int = 0) -> Pixels:
    """The context's colours and amplitude spectrum, with random phases."""
    outside = _outside(frame, box)
    if not outside.any():
        return frame.copy()
    filled = np.where(outside[..., None], frame, frame[outside].mean(0))
    return _pasted(frame, box, onto=_scrambled(filled, _random(seed, box)))


def backward_mask(frame: Pixels, box: Rect, seed: int = 0) -> Pixels:
    """The whole frame with random phases, which are not those of its `scrambled_context`."""
    return _scrambled(frame.astype(float), _random(seed, box, stream=1))


def _scrambled(frame: NDArray[np.float64], random: np.random.RandomState) -> Pixels:
    spectrum = np.fft.rfft2(frame, axes=(0, 1))
    # All three colours turn by one angle, which keeps the hues. The luminance's own phase is taken
    # out, so that knowing the seed does not bring the picture back.
    turn = np.angle(np.fft.rfft2(random.random_sample(frame.shape[:2]))) - np.angle(spectrum.sum(2))
    scrambled = np.fft.irfft2(spectrum * np.exp(1j * turn)[..., None], frame.shape[:2], axes=(0, 1))
    return np.rint(scrambled).clip(0, 255).astype(np.uint8)


def _blurred_within(frame: Pixels, region: NDArray[np.bool_], sigma: float) -> Pixels:
    """Each pixel of the region becomes a weighted mean of the region's pixels alone."""
    result = frame.copy()
    if sigma:
        from scipy.ndimage import gaussian_filter  # slow to import, and most frames do without it

        weighted = np.dstack([frame * region[..., None], region]).astype(np.float32)
        radius = kernel_for(sigma) // 2
        sums = gaussian_filter(weighted, sigma, mode="constant", radius=radius, axes=(0, 1))[region]
        result[region] = np.rint(sums[:, :3] / sums[:, 3:])
    return result


def _random(seed: int, box: Rect, stream: int = 0) -> np.random.RandomState:
    """The box tells stimuli apart. A hash of the picture would depend on what the flap hides.

    Unlike NumPy's newer generators, this one gives the same numbers in every release.
    """
    return np.random.RandomState([seed, stream, *box])


def _outside(frame: Pixels, box: Rect) -> NDArray[np.bool_]:
    outside = np.ones(frame.shape[:2], bool)
    outside[box.slices] = False
    return outside


def _pasted(frame: Pixels, part: Rect, *, onto: Pixels) -> Pixels:
    onto[part.slices] = frame[part.slices]
    return onto
