"""Undoing as much of a known Gaussian blur as 8-bit pixels allow.

The picture is taken to be a sum of cosines with the falling spectrum of photographs, black under
the flap. The most probable sum, given the blurred pixels outside the flap, solves a linear system.
Blur and flap both separate into rows and columns, so that system is never built in full.
"""

import math

import torch
from torch import Tensor

from flaplab.geometry import Viewing
from models.devices.precision import float64_device
from models.playing.frames import between, blur_matrix, flap_mask

COSINES_PER_SIGMA = 1.12  # a finer cosine comes out of the blur weaker than the rounding
MOST_COSINES = 96  # a frame that holds more is sharp enough as it is
CONTRAST = 18.0  # grey levels in a photograph's coarsest cosine
# Noise variance and iterations. The last variance is near that of rounding to 8 bits; starting
# far above it settles the flap's edges in a sixth of the iterations.
ROUNDS = ((1000, 30), (20, 20), (0.3, 10))


class _Axis:
    """The cosines along one axis, and what the blur makes of them."""

    def __init__(self, length: int, count: int, viewing: Viewing, flap: Tensor) -> None:
        places = torch.linspace(0, math.pi, length, dtype=torch.float64, device=flap.device)
        self.orders = torch.arange(count, device=flap.device)
        self.cosines = torch.cos(places[:, None] * self.orders)
        self.cosines /= self.cosines.square().mean(0).sqrt()
        blur = blur_matrix(length, viewing, flap.device)
        covered = between(flap[:, 0], flap[:, 1], length)[..., None]
        whole = blur @ self.cosines
        self.gain = whole.square().sum(0)
        # (batch, 2, length, count): the blurred cosines, and their blurred parts under the flap.
        self.blurred = torch.stack(
            [whole.expand(len(flap), -1, -1), blur @ (covered * self.cosines)], 1
        )
        # (batch, 8, count, count): their products, over the whole axis and over the flap.
        left = torch.stack([self.blurred, self.blurred * covered[:, None]], 1).mT
        self.products = (left[:, :, :, None] @ self.blurred[:, None, None]).flatten(1, 3)


def deblur(blurred: Tensor, flaps: Tensor, viewing: Viewing) -> Tensor:
    """Frames of (batch, 3, height, width) grey levels, with about twice their detail."""
    batch, _, height, width = blurred.shape
    sigma = min(viewing.blur_sigma, viewing.blur_kernel / math.sqrt(12))  # a cut kernel is a box
    counts = [min(side, math.ceil(COSINES_PER_SIGMA * side / sigma)) for side in (height, width)]
    if max(counts) > MOST_COSINES:
        return blurred
    if (device := float64_device(blurred.device)) != blurred.device:
        return deblur(blurred.to(device), flaps.to(device), viewing).to(blurred.device)
    rows = _Axis(height, counts[0], viewing, flaps[:, 1::2])
    columns = _Axis(width, counts[1], viewing, flaps[:, 0::2])
    outside = ~flap_mask(flaps, height, width)

    # Weights are (batch, row cosines, 3, column cosines), which lets each side be one product.
    signs = torch.tensor([1, -1, -1, 1, -1, 1, 1, -1]).to(flaps.device, non_blocking=True)
    before = (signs[:, None, None] * rows.products).permute(0, 2, 3, 1).flatten(2)
    after = columns.products.permute(0, 3, 1, 2).flatten(2)

    def system(weights: Tensor, prior: Tensor) -> Tensor:
        half = (weights.flatten(1, 2) @ after).view(batch, counts[0], 3, 8, counts[1])
        half = half.transpose(2, 3).reshape(batch, counts[0] * 8, -1)
        return (before @ half).view_as(weights).addcmul_(prior, weights)

    seen = rows.blurred.mT[:, :, None] @ (blurred.double() * outside)[:, None]
    seen = seen @ columns.blurred[:, :, None]
    seen = (seen[:, 0] - seen[:, 1]).transpose(1, 2).contiguous()
    rarity = (rows.orders[:, None, None] ** 2 + columns.orders**2 + 1e-2) ** 1.25 / CONTRAST**2

    weights = torch.zeros_like(seen)
    for noise, iterations in ROUNDS:
        # Conjugate gradients, preconditioned by the exact answer for a frame without a flap.
        prior = noise * rarity.double()
        inverse = 1 / (rows.gain[:, None, None] * columns.gain + prior)
        residual = seen - system(weights, prior)
        direction = inverse * residual
        size = _dot(residual, direction)
        for _ in range(iterations):
            response = system(direction, prior)
            step = size / _dot(direction, response)
            weights.addcmul_(step, direction)
            residual.addcmul_(step, response, value=-1)
            scaled = inverse * residual
            size, previous = _dot(residual, scaled), size
            direction = scaled.addcmul_(size / previous, direction)
    picture = rows.cosines @ weights.transpose(1, 2) @ columns.cosines.T
    return (picture.float() * outside).clamp_(0, 255)


def _dot(first: Tensor, second: Tensor) -> Tensor:
    """For each frame and colour. Never zero, since a black frame must not divide by it."""
    return (first * second).sum((1, 3), keepdim=True).clamp_min_(1e-30)
