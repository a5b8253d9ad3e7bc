"""3 x 3 convolution on 6 x 6 patches, each giving a 4 x 4 tile.

Winograd's F(4 x 4, 3 x 3) (Lavin and Gray 2016) needs 36 products a tile where the sum needs 144.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

TILE = 4
PATCH = TILE + 2
# Below this many input channels, the transforms cost more than they save.
FEWEST_CHANNELS = 16
# From this many output channels, 36 oneDNN products on prepared weights beat one batched product.
FEWEST_PACKED_CHANNELS = 128

PATCH_TRANSFORM = torch.tensor(
    [
        [4.0, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
KERNEL_TRANSFORM = (
    torch.tensor([[6.0, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
)
TILE_TRANSFORM = torch.tensor(
    [[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
# Column 1 above is all ones, so what is added to this product is added to the whole tile.
BIAS_PRODUCT = PATCH + 1


class Scratch:
    """Two buffers, lent in turn, so that each step reads one and writes the other."""

    def __init__(self) -> None:
        self._buffers = [torch.empty(0), torch.empty(0)]

    def take(self, *shape: int) -> Tensor:
        self._buffers.reverse()
        size = math.prod(shape)
        if len(self._buffers[0]) < size:
            self._buffers[0] = torch.empty(size)
        return self._buffers[0][:size].view(shape)


class TileConvolution:
    def __init__(self, layer: nn.Conv2d) -> None:
        assert layer.bias is not None
        weight, self.bias = layer.weight.detach(), layer.bias.detach()
        self.direct = layer.in_channels < FEWEST_CHANNELS
        self.packed: list[Tensor] = []
        if self.direct:
            self.weight = weight.flatten(1).T.contiguous()
            return
        spectra = _kernel_spectra(weight)
        if layer.out_channels >= FEWEST_PACKED_CHANNELS and torch.backends.mkldnn.is_available():
            self.packed = [torch.ops.mkldnn._reorder_linear_weight(each, 64) for each in spectra]
        else:
            self.weight = spectra.mT.contiguous()

    def __call__(self, patches: Tensor, scratch: Scratch) -> Tensor:
        """(36, tiles, channels) to (16, tiles, channels)."""
        count = patches.shape[1]
        if self.direct:
            windows = patches.view(PATCH, PATCH, count, -1).unfold(0, 3, 1).unfold(1, 3, 1)
            rows = windows.reshape(TILE * TILE * count, -1)
            tiles = scratch.take(len(rows), len(self.bias))
            torch.addmm(self.bias, rows, self.weight, out=tiles)
        else:
            spectra = _along_both_axes(PATCH_TRANSFORM, patches, scratch).view_as(patches)
            products = scratch.take(PATCH * PATCH, count, len(self.bias))
            self._multiply(spectra, products)
            products[BIAS_PRODUCT] += self.bias
            tiles = _along_both_axes(TILE_TRANSFORM, products, scratch)
        return tiles.view(TILE * TILE, count, -1)

    def _multiply(self, spectra: Tensor, products: Tensor) -> None:
        if not self.packed:
            torch.bmm(spectra, self.weight, out=products)
            return
        multiply = torch.ops.mkldnn._linear_pointwise.default
        for rows, weight, product in zip(spectra, self.packed, products, strict=True):
            product.copy_(multiply(rows, weight, None, "none", [], ""))


def _along_both_axes(transform: Tensor, squares: Tensor, scratch: Scratch) -> Tensor:
    side, width = len(transform), squares[0].numel()
    rows = torch.mm(transform, squares.view(PATCH, -1), out=scratch.take(side, PATCH * width))
    return torch.bmm(
        transform.expand(side, -1, -1),
        rows.view(side, PATCH, width),
        out=scratch.take(side, side, width),
    )


def convolve_whole(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    """`layer(maps)` by the same method, in steps that have gradients."""
    assert layer.bias is not None
    batch, channels, height, width = maps.shape
    padding = (0, 0, 1, 1 + -width % TILE, 1, 1 + -height % TILE)
    padded = functional.pad(maps.permute(0, 2, 3, 1), padding)
    patches = padded.unfold(1, PATCH, TILE).unfold(2, PATCH, TILE).permute(4, 5, 0, 1, 2, 3)
    spectra = torch.kron(PATCH_TRANSFORM, PATCH_TRANSFORM) @ patches.reshape(PATCH * PATCH, -1)
    products = spectra.view(PATCH * PATCH, -1, channels) @ _kernel_spectra(layer.weight).mT
    tiles = torch.kron(TILE_TRANSFORM, TILE_TRANSFORM) @ products.flatten(1)
    rows, columns = patches.shape[3:5]
    tiles = tiles.view(TILE, TILE, batch, rows, columns, -1).permute(2, 3, 0, 4, 1, 5)
    whole = tiles.reshape(batch, TILE * rows, TILE * columns, -1)[:, :height, :width]
    return (whole + layer.bias).permute(0, 3, 1, 2)


def _kernel_spectra(weight: Tensor) -> Tensor:
    """(36, outputs, inputs)."""
    spectra = torch.kron(KERNEL_TRANSFORM, KERNEL_TRANSFORM) @ weight.view(-1, 9).T
    return spectra.view(PATCH * PATCH, *weight.shape[:2])
