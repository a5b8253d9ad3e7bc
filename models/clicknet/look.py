"""What a backbone hands to a head, and where its cells lie relative to the flap."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from models.layouts import boxes

PLACE_FEATURES = 12
DISTANCE, COVERED = 0, 1  # their places among those features


def weighted_sums(features: Tensor, weights: Tensor) -> Tensor:
    return weights.to(features.dtype) @ features


class Look(NamedTuple):
    """One view's features. The cells need not be of one size."""

    features: Tensor  # (batch, rows, columns, channels)
    xs: Tensor  # (batch, columns + 1): the cells' edges, in fractions of the frame
    ys: Tensor
    # (batch, cells, channels) and (batch, maps, cells) weights, to a gist for each map.
    pool: Callable[[Tensor, Tensor], Tensor] = weighted_sums

    @classmethod
    def even(cls, features: Tensor) -> "Look":
        batch, rows, columns, _ = features.shape
        return cls(
            features, even_edges(batch, columns, features), even_edges(batch, rows, features)
        )

    def cells(self) -> Tensor:
        """(batch, cells, 4) boxes, row by row."""
        xs, ys = self.xs[:, None], self.ys[:, :, None]
        sides = torch.broadcast_tensors(xs[..., :-1], ys[:, :-1], xs[..., 1:], ys[:, 1:])
        return torch.stack(sides, -1).flatten(1, 2)

    def spread_evenly(self, values: Tensor, rows: int, columns: int) -> Tensor:
        """Share out (batch, any, any) values of the cells over a grid of equal cells."""
        return _shares(self.ys, rows) @ values @ _shares(self.xs, columns).mT


def even_edges(batch: int, cells: int, beside: Tensor) -> Tensor:
    return torch.linspace(0, 1, cells + 1, device=beside.device).expand(batch, -1)


def places(cells: Tensor, flaps: Tensor) -> Tensor:
    """(batch, cells, PLACE_FEATURES): how far from the flap each cell is, and on which side."""
    flaps, centres = flaps[:, None], boxes.centres(cells)
    gap = centres - centres.clamp(flaps[..., :2], flaps[..., 2:])
    distance = gap.norm(dim=-1, keepdim=True)
    covered = (boxes.overlap(cells, flaps) / boxes.area(cells))[..., None]
    flap_sides = (centres - boxes.centres(flaps)) / (flaps[..., 2:] - flaps[..., :2] + 0.02)
    nearness = torch.exp(-distance / distance.new_tensor([0.03, 0.12]))
    sides = [torch.tanh(gap / 0.05), torch.tanh(flap_sides), torch.tanh(flap_sides).square()]
    return torch.cat([distance, covered, nearness, *sides, 2 * centres - 1], -1)


def _shares(edges: Tensor, count: int) -> Tensor:
    """(batch, count, cells): how much of each cell lies in each of `count` equal parts."""
    parts = even_edges(len(edges), count, edges)[..., None]
    edges = edges[:, None]
    shared = edges[..., 1:].minimum(parts[:, 1:]) - edges[..., :-1].maximum(parts[:, :-1])
    return shared.clamp_min(0) / edges.diff()
