"""Soft attention over a look's cells: the paper's equation 2."""

import torch
from torch import Tensor, nn

from models.clicknet.config import HeadConfig
from models.clicknet.look import COVERED, DISTANCE, PLACE_FEATURES

# Shares of the frame over which each map's first attention falls by a factor of e.
REACHES = (0.05, 0.015, 0.12, 1.0)
NARROW_WIDTH = 64  # enough once attention is told where the flap is


class Attention(nn.Module):
    """It has a hidden layer: without one, the query would cancel in the softmax."""

    def __init__(self, config: HeadConfig) -> None:
        super().__init__()
        self.knows_flap = "flap" in config.additions
        self.width = NARROW_WIDTH if self.knows_flap else config.hidden
        self.key = nn.Linear(config.channels, self.width)
        self.score = nn.Linear(self.width, config.maps, bias=False)
        if self.knows_flap:
            self.place = nn.Linear(PLACE_FEATURES, self.width)
            self.nearness = nn.Linear(PLACE_FEATURES, config.maps, bias=False)
            nn.init.zeros_(self.score.weight)
            first = nn.init.zeros_(self.nearness.weight).detach()
            first[:, DISTANCE] = -1 / torch.tensor(REACHES[: config.maps])
            # The flap itself is black. Only the nearest map starts by looking at it.
            first[:, COVERED] = torch.tensor([-3.0, 0, -3, -3][: config.maps])

    def keys(self, features: Tensor, places: Tensor) -> tuple[Tensor, Tensor | float]:
        """The hidden layer's input and the scores' bias, as far as memory has no say in them."""
        if not self.knows_flap:
            return self.key(features), 0
        return self.key(features) + self.place(places), self.nearness(places).float()

    def forward(self, keys: tuple[Tensor, Tensor | float], query: Tensor | None = None) -> Tensor:
        """(batch, maps, cells), summing to 1 over the cells."""
        hidden, bias = keys
        if query is not None:
            hidden = hidden + query[:, None]
        return (self.score(hidden.relu()).float() + bias).mT.softmax(-1)
