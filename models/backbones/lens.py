"""Resizing a frame so that the flap's surroundings get more of the pixels."""

import torch
from torch import Tensor
from torch.nn import functional

SPREAD = 0.22  # of the frame: how far past the flap the enlargement reaches
KNOTS = 256


class Lens:
    """Each axis is stretched by itself, so boxes stay boxes. Places are fractions of a side."""

    def __init__(self, flaps: Tensor, focus: float) -> None:
        places = _middles(KNOTS, flaps.device)
        # Measured from the nearer edge, since the middle of a large flap shows nothing.
        beyond = (places - flaps[:, :2, None]).abs().minimum((places - flaps[:, 2:, None]).abs())
        scale = 1 - focus + focus * torch.exp(-((beyond / SPREAD) ** 2))
        # (batch, 2, KNOTS + 1): where evenly spaced values of x and of y end up.
        self.knots = functional.pad(scale.cumsum(-1) / scale.sum(-1, keepdim=True), (1, 0))

    def places(self, places: Tensor) -> Tensor:
        """Where (batch, any, 2) places of the frame appear."""
        return torch.stack([self._along(axis, places[..., axis]) for axis in (0, 1)], -1)

    def boxes(self, boxes: Tensor) -> Tensor:
        return self.places(boxes.reshape(len(boxes), -1, 2)).view(boxes.shape)

    def sources(self, cells: int) -> tuple[Tensor, Tensor]:
        """(batch, cells + 1) x and y: where in the frame a look's cells have their edges."""
        edges = torch.linspace(0, 1, cells + 1, device=self.knots.device)
        edges = edges.expand(*self.knots.shape[:2], -1).contiguous()
        before = (torch.searchsorted(self.knots, edges) - 1).clamp(0, KNOTS - 1)
        low, high = self.knots.gather(2, before), self.knots.gather(2, before + 1)
        places = (before + (edges - low) / (high - low)) / KNOTS
        return places[:, 0], places[:, 1]

    def look(self, view: Tensor, side: int) -> Tensor:
        """(batch, 3, height, width) to (batch, 3, side, side)."""
        across, down = self._mixing(0, view.shape[3], side), self._mixing(1, view.shape[2], side)
        return down[:, None] @ view @ across[:, None].mT

    def restore(self, values: Tensor, side: int) -> Tensor:
        """(batch, patches) of a square look, to a (batch, 1, side, side) map over the frame."""
        steps = _middles(side, values.device)
        places = self.places(torch.cartesian_prod(steps, steps).flip(1).expand(len(values), -1, -1))
        return functional.grid_sample(
            values.unflatten(1, (1, round(values.shape[1] ** 0.5), -1)),
            places.unflatten(1, (side, side)) * 2 - 1,
            padding_mode="border",
            align_corners=False,
        )

    def _along(self, axis: int, places: Tensor) -> Tensor:
        knot = places.clamp(0, 1) * KNOTS
        before = knot.long().clamp_max(KNOTS - 1)
        knots = self.knots[:, axis]
        return knots.gather(1, before).lerp(knots.gather(1, before + 1), knot - before)

    def _mixing(self, axis: int, length: int, side: int) -> Tensor:
        """(batch, side, length): a triangular filter, widened wherever pixels are spread apart."""
        edges = torch.linspace(0, 1, length + 1, device=self.knots.device)
        edges = side * self._along(axis, edges.expand(len(self.knots), -1))[:, None]
        sources = (edges[..., 1:] + edges[..., :-1]) / 2
        apart = sources - side * _middles(side, edges.device)[:, None]
        weights = (1 - apart.abs() / edges.diff().clamp_min(1)).clamp_min(0)
        return weights / weights.sum(-1, keepdim=True)


def _middles(count: int, device: torch.device) -> Tensor:
    return (torch.arange(count, device=device) + 0.5) / count
