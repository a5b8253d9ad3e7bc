"""The layers of a VGG that do not learn, which are most of the cost of training it."""

import threading
from functools import cached_property

import torch
from torch import Tensor

from models.backbones.activations import Activations
from models.backbones.vgg import Vgg
from models.backbones.winograd import TileConvolution
from models.devices.precision import has_bfloat16, training_precision

PIXELS_AT_ONCE = 64 * 112 * 112  # VGG16's layers then take 600 MB


class FrozenLayers:
    """`Vgg.frozen_pass` in the quickest way. Several threads may call it."""

    def __init__(self, backbone: Vgg, device: torch.device) -> None:
        self._backbone, self._device = backbone, device
        self._threads = threading.local()

    @cached_property
    def _convolutions(self) -> list[TileConvolution]:
        """Made on first use, since a run on cached features may never need them."""
        tiled = self._device.type == "cpu" and not has_bfloat16(self._device)
        frozen = self._backbone.layers[: self._backbone.frozen_layers]
        return [TileConvolution(layer) for layer in frozen] if tiled else []

    @torch.no_grad()
    def __call__(self, pixels: Tensor) -> Tensor:
        if not self._convolutions:
            with training_precision(self._device):
                return self._backbone.frozen_pass(pixels.to(self._device))
        _, height, width, _ = pixels.shape
        held: Activations | None = getattr(self._threads, "held", None)
        if held is None or held.size != (width, height):
            slots = max(1, PIXELS_AT_ONCE // (width * height))
            held = Activations(self._backbone, self._convolutions, (width, height), slots)
            self._threads.held = held
        return torch.cat([held.encode(part) for part in pixels.split(held.slots)])
