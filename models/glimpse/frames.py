"""What is on the screen, as batches of tensors."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from flaplab.geometry import Viewing
from models.playing.frames import circles


@dataclass(frozen=True)
class Frames:
    unclicked: Tensor  # (batch, 3, height, width) grey levels
    sharp: Tensor  # read by `revealed` alone
    flaps: Tensor  # (batch, 4) pixel edges
    viewing: Viewing

    @property
    def size(self) -> tuple[int, int]:
        return self.sharp.shape[3], self.sharp.shape[2]

    @cached_property
    def flap_fractions(self) -> Tensor:
        width, height = self.size
        across, down = self.flaps[:, 0::2] / width, self.flaps[:, 1::2] / height
        return torch.stack([across, down], 2).flatten(1)

    def revealed(self, view: Tensor, clicks: Tensor) -> Tensor:
        """What `view` becomes with a click in each frame. Clicks are (batch, 2) as x and y."""
        inside = circles(clicks, self.size, self.viewing.radius)[:, None]
        return torch.where(inside, self.sharp, self.unclicked if self.viewing.one_circle else view)
