"""Keeps every layer's input, so that a changed picture costs only the tiles that it reaches."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.backbones.vgg import Vgg
from models.backbones.winograd import PATCH, TILE, Scratch, TileConvolution

Mask = NDArray[np.bool_]
CHUNK_TILES = 256  # enough to reuse the weights, and few enough to stay in cache
UNKNOWN = -1  # differs from every byte


class Plane:
    """One layer's input for several pictures, with zeros round it out to whole patches."""

    def __init__(self, slots: int, height: int, width: int, channels: int) -> None:
        self.height, self.width = height, width
        padded = [-(-length // TILE) * TILE + 2 for length in (height, width)]
        self.values = torch.from_numpy(np.zeros((slots, *padded, channels), np.float32))
        self.inside = self.values[:, 1 : 1 + height, 1 : 1 + width]
        self.rows = self.values.view(-1, channels)

    def squares(self, slot: NDArray, top: NDArray, left: NDArray, side: int) -> NDArray:
        """The (side², squares) row numbers of squares, from their corners in the padded plane."""
        _, height, width, _ = self.values.shape
        down, across = np.divmod(np.arange(side * side)[:, None], side)
        return (slot * height + top) * width + left + (down * width + across)


class Activations:
    """The state of a backbone's first layers, for up to `slots` pictures of one size."""

    def __init__(
        self,
        backbone: Vgg,
        convolutions: list[TileConvolution],
        size: tuple[int, int],
        slots: int,
    ) -> None:
        self._backbone, self._convolutions = backbone, convolutions
        self.size, self.slots = size, slots
        self._scratch = Scratch()
        width, height = size
        self._pictures = np.full((slots, height, width, 3), UNKNOWN, np.int16)
        self._planes = [Plane(slots, height, width, 3)]
        self._pooled = backbone.pooled[: len(convolutions)]
        for layer, pooled in zip(backbone.layers, self._pooled, strict=False):
            if pooled:
                height, width = -(-height // 2), -(-width // 2)
            self._planes.append(Plane(slots, height, width, layer.out_channels))

    def copy_into(self, other: "Activations", slot: int) -> None:
        """Give a slot of `other` the state of this one's first picture."""
        other._pictures[slot] = self._pictures[0]
        for source, target in zip(self._planes, other._planes, strict=True):
            target.values[slot] = source.values[0]

    def holds(self, pictures: Tensor) -> bool:
        return np.array_equal(self._pictures[: len(pictures)], pictures.numpy())

    def encode(self, pictures: Tensor) -> Tensor:
        """Bring the first slots up to date with these pictures, and return their features."""
        if not self.holds(pictures):
            self._update(pictures)
        return self._planes[-1].inside[: len(pictures)].clone()

    def _update(self, pictures: Tensor) -> None:
        count = len(pictures)
        differs = self._pictures[:count] != pictures.numpy()
        changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
        self._pictures[:count] = UNKNOWN  # in case this pass is cut short
        self._planes[0].inside[:count] = self._backbone.normalised(pictures)
        for depth, pooled in enumerate(self._pooled):
            changed = _grown(changed)
            halved = _halved(changed)
            self._convolve(depth, np.argwhere(_halved(halved)))
            changed = halved if pooled else changed
        self._pictures[:count] = pictures.numpy()

    def _convolve(self, depth: int, tiles: NDArray) -> None:
        source, target = self._planes[depth : depth + 2]
        pooled = self._pooled[depth]
        side = TILE // 2 if pooled else TILE
        for chunk in np.array_split(tiles, -(-len(tiles) // CHUNK_TILES)) if len(tiles) else []:
            slot, row, column = chunk.T
            read = torch.from_numpy(source.squares(slot, TILE * row, TILE * column, PATCH))
            patches = self._scratch.take(read.numel(), source.rows.shape[1])
            torch.index_select(source.rows, 0, read.flatten(), out=patches)
            results = self._convolutions[depth](patches.view(*read.shape, -1), self._scratch)
            _clear_padding(results, source, row, column)
            results = _pooled(results) if pooled else results
            write = target.squares(slot, side * row + 1, side * column + 1, side)
            target.rows.numpy()[write] = results.relu_().numpy()  # NumPy copies whole rows


def _clear_padding(tiles: Tensor, plane: Plane, row: NDArray, column: NDArray) -> None:
    """Tiles overhang a picture whose sides are no multiple of theirs."""
    if plane.height % TILE or plane.width % TILE:
        down, across = np.divmod(np.arange(TILE * TILE)[:, None], TILE)
        outside = (TILE * row + down >= plane.height) | (TILE * column + across >= plane.width)
        tiles.numpy()[outside] = 0


def _pooled(tiles: Tensor) -> Tensor:
    """(16, tiles, channels) to (4, tiles, channels)."""
    blocks = tiles.view(2, 2, 2, 2, *tiles.shape[1:])
    rows = torch.maximum(blocks[:, 0], blocks[:, 1], out=blocks[:, 0])
    return torch.maximum(rows[:, :, 0], rows[:, :, 1]).flatten(0, 1)


def _grown(mask: Mask) -> Mask:
    """The places whose 3 x 3 neighbourhood holds a change."""
    rows = mask.copy()
    rows[:, 1:] |= mask[:, :-1]
    rows[:, :-1] |= mask[:, 1:]
    grown = rows.copy()
    grown[..., 1:] |= rows[..., :-1]
    grown[..., :-1] |= rows[..., 1:]
    return grown


def _halved(mask: Mask) -> Mask:
    """The 2 x 2 blocks that hold a change."""
    rows = mask[:, ::2].copy()
    rows[:, : mask.shape[1] // 2] |= mask[:, 1::2]
    blocks = rows[..., ::2].copy()
    blocks[..., : mask.shape[2] // 2] |= rows[..., 1::2]
    return blocks
