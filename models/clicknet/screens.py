"""What each trial of a batch shows now, and where a network clicks next."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from flaplab.rendering import Scene
from models.clicknet.look import Look
from models.playing.click_sources import SharpScene
from models.playing.frames import blurred, circles, flap_mask

CLICK_CELL = 16  # pixels between the places where a network may click
FAR = 2**30


class Screens:
    """The scenes share one size and one `Viewing`."""

    def __init__(self, scenes: Sequence[Scene], device: torch.device) -> None:
        self.viewing = scenes[0].viewing
        self.size = self.width, self.height = scenes[0].size
        self._flaps = torch.tensor([scene.flap for scene in scenes], device=device)
        self.flaps = self._flaps / self._flaps.new_tensor(self.size * 2)  # fractions of the frame
        self._sharp = torch.from_numpy(np.stack([scene.sharp for scene in scenes])).to(device)
        self._clicks = self._flaps.new_empty(len(scenes), 0, 2)
        usual = all(scene.hidden and not isinstance(scene, SharpScene) for scene in scenes)
        if device.type == "cuda" and usual:
            views = blurred(self._sharp.permute(0, 3, 1, 2), self._flaps, self.viewing)
            self.views = views.byte().permute(0, 2, 3, 1).contiguous()
        else:
            self.views = torch.from_numpy(np.stack([scene.blurred for scene in scenes])).to(device)
        self._unclicked = self.views

    def masks(self) -> Tensor:
        return flap_pictures(self._flaps, self.size)

    def reveal(self, clicks: Tensor) -> None:
        """Sharpen a circle in each frame. `clicks` is (batch, 2), x before y."""
        self._clicks = torch.cat([self._clicks, clicks[:, None]], 1)
        inside = circles(clicks, self.size, self.viewing.radius)
        rest = self._unclicked if self.viewing.one_circle else self.views
        self.views = torch.where(inside[..., None], self._sharp, rest)

    def unseen_attention(self, attention: Tensor, look: Look) -> Tensor:
        """How much of the attention on blurred cells a click at each place would uncover."""
        rows, columns = (math.ceil(side / CLICK_CELL) for side in (self.height, self.width))
        xs, ys = self._centres(rows, columns)
        blurry = self._squared_gaps(xs, ys) > self.viewing.radius**2
        on_flap = flap_mask(self._flaps, self.height, self.width)[:, 0, ys[:, None], xs]
        worth = look.spread_evenly(attention, rows, columns) * (blurry & ~on_flap)
        across, down = (
            torch.exp(-2 * ((places[:, None] - places) / self.viewing.radius) ** 2)
            for places in (xs, ys)
        )
        with torch.autocast(worth.device.type, enabled=False):  # half precision would make ties
            uncovered = (down @ worth.float() @ across) * blurry + 1e-20
        return uncovered / uncovered.sum((1, 2), keepdim=True)

    def best_clicks(self, attention: Tensor) -> Tensor:
        """Eq. 4: the centre of the most attended cell, among those that `Viewing.allows`."""
        xs, ys = self._centres(*attention.shape[1:])
        allowed = self._squared_gaps(xs, ys) >= self.viewing.click_spacing**2
        clicks = _largest(attention.masked_fill(~allowed, -1), xs, ys)
        has_room = allowed.flatten(1).any(1)
        if not has_room.all():  # a small frame can run out of centres
            xs, ys = self._centres(self.height, self.width)
            clicks = clicks.where(has_room[:, None], _largest(self._squared_gaps(xs, ys), xs, ys))
        return clicks

    def _centres(self, rows: int, columns: int) -> tuple[Tensor, Tensor]:
        xs, ys = (
            (2 * torch.arange(count, device=self.flaps.device) + 1) * side // (2 * count)
            for count, side in ((columns, self.width), (rows, self.height))
        )
        return xs, ys

    def _squared_gaps(self, xs: Tensor, ys: Tensor) -> Tensor:
        """(batch, rows, columns): from each place to the nearest click so far."""
        gaps = xs.new_full((len(self.flaps), len(ys), len(xs)), FAR)
        for x, y in self._clicks.permute(1, 2, 0)[..., None, None]:
            gaps = gaps.minimum((xs - x) ** 2 + (ys[:, None] - y) ** 2)
        return gaps


def flap_pictures(flaps: Tensor, size: tuple[int, int]) -> Tensor:
    """Frames that are white on the flap and black elsewhere."""
    on_flap = flap_mask(flaps, size[1], size[0]).permute(0, 2, 3, 1)
    return (255 * on_flap).byte().repeat(1, 1, 1, 3)


def _largest(values: Tensor, xs: Tensor, ys: Tensor) -> Tensor:
    cells = values.flatten(1).argmax(1)
    return torch.stack([xs[cells % len(xs)], ys[cells // len(xs)]], 1)
