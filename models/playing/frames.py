"""`flaplab.rendering` for a batch of frames on a device. Tests hold the two equal."""

from functools import lru_cache

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from flaplab.geometry import Viewing
from models.devices.precision import float64_device


@lru_cache(maxsize=16)
def blur_matrix(length: int, viewing: Viewing, device: torch.device) -> Tensor:
    """Blurs along one axis."""
    matrix = gaussian_filter1d(
        np.eye(length), viewing.blur_sigma, axis=0, mode="mirror", radius=viewing.blur_kernel // 2
    )
    return torch.from_numpy(matrix).to(device)


def between(starts: Tensor, stops: Tensor, length: int) -> Tensor:
    """(batch, length), true from each start up to its stop."""
    places = torch.arange(length, device=starts.device)
    return (places >= starts[:, None]) & (places < stops[:, None])


def flap_mask(flaps: Tensor, height: int, width: int) -> Tensor:
    """(batch, 1, height, width), from flaps as left, top, right, bottom."""
    rows = between(flaps[:, 1], flaps[:, 3], height)
    columns = between(flaps[:, 0], flaps[:, 2], width)
    return rows[:, None, :, None] & columns[:, None, None, :]


def blurred(sharp: Tensor, flaps: Tensor, viewing: Viewing) -> Tensor:
    """(batch, 3, height, width) grey levels, as they are shown before the first click."""
    height, width = sharp.shape[2:]
    device = float64_device(sharp.device)
    down, across = (blur_matrix(side, viewing, device) for side in (height, width))
    # Sums in float64, stored as float32 after each axis, round as SciPy's do.
    planes = (down @ sharp.to(device).double()).float()
    planes = (planes.double() @ across.T).float().to(sharp.device)
    return planes.round() * ~flap_mask(flaps, height, width)


def circles(clicks: Tensor, size: tuple[int, int], radius: int) -> Tensor:
    """(batch, height, width), true where each of the (batch, 2) clicks reveals its frame."""
    across, down = (
        (torch.arange(side, device=clicks.device) - clicks[:, axis, None]).square()
        for axis, side in enumerate(size)
    )
    return across[:, None, :] <= radius**2 - down[:, :, None]
