"""`flaplab.rendering` for a batch, on the network's device. Tests hold the two equal."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from flaplab.rendering import Scene
from models.blur import blur_matrix
from models.click_sources import SharpScene

FAR = 2**30


class Frames:
    """What each trial shows now. The scenes share one size and one `Viewing`."""

    def __init__(self, scenes: Sequence[Scene], device: torch.device) -> None:
        self.scenes = scenes
        self.viewing = scenes[0].viewing
        self.size = self.width, self.height = scenes[0].size
        self._xs = torch.arange(self.width, dtype=torch.int32, device=device)
        self._ys = torch.arange(self.height, dtype=torch.int32, device=device)[:, None]
        self._sharp = torch.from_numpy(np.stack([scene.sharp for scene in scenes])).to(device)
        # Each pixel's squared distance to the nearest click so far.
        self._nearest = torch.full(self._sharp.shape[:3], FAR, dtype=torch.int32, device=device)
        if device.type == "cuda":
            self.views = self.blurred_on_device()
        else:
            self.views = torch.from_numpy(np.stack([scene.blurred for scene in scenes])).to(device)

    def masks(self) -> Tensor:
        """Pictures that are white on the flap and black elsewhere."""
        masks = torch.zeros_like(self._sharp)
        for mask, scene in zip(masks, self.scenes, strict=True):
            mask[scene.flap.slices] = 255
        return masks

    def blurred_on_device(self) -> Tensor:
        down = blur_matrix(self.height, self.viewing, self._sharp.device)
        across = blur_matrix(self.width, self.viewing, self._sharp.device)
        # Sums in float64, stored as float32 after each axis, round as SciPy's do.
        planes = (down @ self._sharp.permute(0, 3, 1, 2).double()).float()
        planes = (planes.double() @ across.T).float()
        views = planes.round_().byte().permute(0, 2, 3, 1).contiguous()
        for view, sharp, scene in zip(views, self._sharp, self.scenes, strict=True):
            view[scene.flap.slices] = 0
            if isinstance(scene, SharpScene):
                view.copy_(sharp)
        return views

    def reveal(self, clicks: Tensor) -> None:
        """Sharpen a circle in each frame. `clicks` is (batch, 2), x before y."""
        x, y = clicks.int().T[..., None, None]
        distances = (self._xs - x) ** 2 + (self._ys - y) ** 2
        self._nearest = torch.minimum(self._nearest, distances)
        inside = distances <= self.viewing.radius**2
        self.views = torch.where(inside[..., None], self._sharp, self.views)

    def best_clicks(self, attention: Tensor) -> Tensor:
        """Eq. 4: the centre of the most attended cell, among those that `Viewing.allows`."""
        rows, columns = attention.shape[1:]
        ys = (2 * self._ys[:rows] + 1) * self.height // (2 * rows)
        xs = (2 * self._xs[:columns] + 1) * self.width // (2 * columns)
        centres = (ys * self.width + xs).flatten().long()
        nearest = self._nearest.flatten(1)
        allowed = nearest[:, centres] >= self.viewing.click_spacing**2
        pixels = centres[attention.flatten(1).masked_fill(~allowed, -1).argmax(1)]
        has_room = allowed.any(1)
        if not has_room.all():  # a small frame can run out of centres
            pixels = torch.where(has_room, pixels, nearest.argmax(1))
        return torch.stack([pixels % self.width, pixels // self.width], 1)
