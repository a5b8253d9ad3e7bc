"""The convolutions of a VGG network, up to the last one."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional

from flaplab.errors import InputError
from models.backbones.winograd import convolve_whole

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
LAYER_KEY = re.compile(r"features\.(\d+)\.(weight|bias)")


class Vgg(nn.Module):
    """Built from torchvision's `features.N` tensors, whose numbering shows where the pools are."""

    mean: Tensor
    std: Tensor

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.sha256 = layers_sha256(tensors)
        numbers = sorted({int(key.split(".")[1]) for key in tensors})
        self.features = nn.ModuleDict()
        for number in numbers:
            weight, bias = tensors[f"features.{number}.weight"], tensors[f"features.{number}.bias"]
            layer = nn.Conv2d(weight.shape[1], weight.shape[0], 3, padding=1, device="meta")
            layer.load_state_dict({"weight": weight.float(), "bias": bias.float()}, assign=True)
            self.features[str(number)] = layer.requires_grad_(False)
        self.layers = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)]
        # A convolution and its ReLU take two numbers, and a pool takes a third.
        self.pooled = [number + 3 in numbers for number in numbers]
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_MEAN), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(IMAGENET_STD), persistent=False)

    @property
    def channels(self) -> int:
        return self.layers[-1].out_channels

    def normalised(self, pixels: Tensor) -> Tensor:
        width = pixels.shape[2]  # whole rows vectorise; three values at a time do not
        return pixels.float().sub_(self.mean.repeat(width, 1)).div_(self.std.repeat(width, 1))

    @property
    def frozen_layers(self) -> int:
        return sum(not layer.weight.requires_grad for layer in self.layers)

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, height, width, 3) bytes to (batch, rows, columns, channels)."""
        return self.tuned_pass(self.frozen_pass(pixels))

    def frozen_pass(self, pixels: Tensor) -> Tensor:
        return self._through(slice(self.frozen_layers), self.normalised(pixels))

    def tuned_pass(self, features: Tensor) -> Tensor:
        return self._through(slice(self.frozen_layers, None), features)

    def _through(self, layers: slice, features: Tensor) -> Tensor:
        maps = features.permute(0, 3, 1, 2)
        for layer, pooled in zip(self.layers[layers], self.pooled[layers], strict=True):
            maps = _convolve(layer, maps)
            if pooled:
                maps = functional.max_pool2d(maps, 2, ceil_mode=True)  # keeps an odd frame's edge
        return maps.permute(0, 2, 3, 1)


def _convolve(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    learning = torch.is_grad_enabled() and layer.weight.requires_grad
    if learning and maps.is_cpu and not torch.is_autocast_enabled("cpu"):
        return convolve_whole(layer, maps).relu_()
    halved = torch.is_autocast_enabled() and torch.get_autocast_dtype("cuda") == torch.half
    if learning or not (maps.is_cuda and halved and torch.version.cuda):
        return layer(maps).relu_()
    # One kernel for convolution, bias and ReLU. It has no gradient.
    assert layer.bias is not None
    weight = layer.weight.to(torch.half, memory_format=torch.channels_last)
    return torch.cudnn_convolution_relu(
        maps.half(), weight, layer.bias.half(), (1, 1), (1, 1), (1, 1), 1
    )


def read_layers(path: Path) -> dict[str, Tensor]:
    """The convolutions in a safetensors file. The classifier, most of the file, is not read."""
    try:
        with safe_open(path, "pt") as file:
            keys = filter(LAYER_KEY.fullmatch, file.keys())
            tensors = {key: file.get_tensor(key) for key in keys}
    except SafetensorError as error:
        raise InputError(f"{path} is not a safetensors file: {error}") from error
    kernels = {tensor.shape[2:] for key, tensor in tensors.items() if key.endswith("weight")}
    if kernels != {(3, 3)}:
        raise InputError(f"{path} does not hold a VGG network without batch normalisation")
    return tensors


def layers_sha256(tensors: Mapping[str, Tensor]) -> str:
    """Names the values at half precision, whichever file they came in."""
    digest = hashlib.sha256()
    for key in sorted(tensors):
        digest.update(tensors[key].detach().half().contiguous().numpy().data)
    return digest.hexdigest()
