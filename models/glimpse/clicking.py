"""Choosing clicks: each uncovers the most that is worth seeing and is still blurred."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from models.glimpse.config import ClickConfig
from models.glimpse.frames import Frames
from models.glimpse.reader import Reading
from models.layouts.boxes import distance_to

GRID_CELLS = 50  # along the frame's longer side
SEEN_WORTH = 0.01  # not zero, so that clicks stay apart once everything is sharp


def interest(reading: Reading, config: ClickConfig) -> Tensor:
    """A map of where the reader suspects objects, above all of the kind that it would guess."""
    objects = reading.objects.sigmoid()
    likely = (objects @ reading.logits.softmax(-1)[..., None])[..., 0]
    values = 1 + config.any_object * objects.amax(-1) + config.likely_object * likely
    return reading.lens.restore(values, GRID_CELLS)


def choose_clicks(
    frames: Frames, interest: Tensor, count: int, reach: float, noise: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """(batch, count, 2) clicks, and the (batch, count, rows, columns) map before each.

    `interest` is a (batch, 1, any, any) map over the frame. `noise` gives each trial a
    temperature: at 1, a place is drawn in proportion to what a click there would uncover.
    """
    device, batch = frames.flaps.device, len(frames.flaps)
    cell = max(1, max(frames.size) / GRID_CELLS)
    columns, rows = (max(1, round(side / cell)) for side in frames.size)
    x, y = (
        ((torch.arange(cells, device=device) + 0.5) * side / cells).long()
        for side, cells in zip(frames.size, (columns, rows), strict=True)
    )
    points = torch.cartesian_prod(y, x).flip(1)
    places = torch.cartesian_prod((y + 0.5) / frames.size[1], (x + 0.5) / frames.size[0]).flip(1)
    distance = distance_to(frames.flap_fractions, places[None])
    worth = functional.interpolate(interest, (rows, columns), mode="bilinear").flatten(1)
    worth = worth * torch.exp(-distance / reach) * (distance > 0)

    radius, spacing = frames.viewing.radius, frames.viewing.click_spacing
    span = min(int(radius / cell), GRID_CELLS)
    offsets = (torch.arange(-span, span + 1, device=device) * cell).square()
    disc = (offsets[:, None] + offsets <= radius**2).float()[None, None]
    clicks = points.new_empty(batch, count, 2)
    maps = worth.new_empty(batch, count, rows * columns)
    nearest = torch.full_like(worth, spacing**2)  # squared distance to an earlier click, capped
    for index in range(count):
        gain = functional.conv2d(worth.view(batch, 1, rows, columns), disc, padding=span)
        gain = gain.flatten(1).clamp_min(1e-20)
        maps[:, index] = gain / gain.sum(1, keepdim=True)
        score = gain.log()
        if noise is not None:
            score -= noise[:, None] * torch.empty_like(score).exponential_().log()
        # The places that keep the spacing or, where the frame has no room left, come nearest.
        allowed = nearest == nearest.amax(1, keepdim=True)
        clicks[:, index] = points[score.masked_fill(~allowed, -math.inf).argmax(1)]
        away = (points - clicks[:, index, None]).square().sum(-1)
        nearest = nearest.minimum(away)
        worth = torch.where(away <= radius**2, worth * SEEN_WORTH, worth)
    return clicks, maps.unflatten(2, (rows, columns))
