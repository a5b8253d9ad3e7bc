"""The layers of a VGG that do not learn, which are most of the cost of training it."""

import threading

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
        tiled = device.type == "cpu" and not has_bfloat16(device)
        frozen = backbone.layers[: backbone.frozen_layers]
        self._convolutions = [TileConvolution(layer) for layer in frozen] if tiled else []
        self._threads = threading.local()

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
