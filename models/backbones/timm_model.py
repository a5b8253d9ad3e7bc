"""Any timm model that gives a feature map, with a learnt change of low rank to each layer."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from flaplab.errors import InputError
from models.backbones.hub import pinned
from models.backbones.vgg import layers_sha256


class LowRankChange(nn.Module):
    """LoRA (Hu et al. 2021), for a linear layer or a convolution."""

    def __init__(self, weight: Tensor, rank: int) -> None:
        super().__init__()
        inputs = weight[0].numel()
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(len(weight), rank))

    def forward(self, weight: Tensor) -> Tensor:
        return weight + (self.up @ self.down).view_as(weight)


class TimmModel(nn.Module):
    def __init__(self, source: str, side: int, rank: int) -> None:
        super().__init__()
        import timm  # slow to import, and the shipped models do without it

        name = (
            f"local-dir:{source}" if Path(source).is_dir() else "hf-hub:" + "@".join(pinned(source))
        )
        try:
            model: Any = timm.create_model(name, pretrained=True, num_classes=0)
        except (RuntimeError, KeyError, OSError) as error:
            raise InputError(f"timm cannot load {source}: {error}") from error
        if not hasattr(model, "forward_intermediates"):
            raise InputError(f"timm gives no feature map for {source}. Choose another backbone.")
        self.model: Any = model.eval().requires_grad_(False)
        self.sha256 = layers_sha256(dict(model.named_parameters()))
        settings = model.pretrained_cfg
        self.side = side
        if hasattr(model, "set_input_size"):
            model.set_input_size(img_size=(side, side))
        elif settings.get("fixed_input_size"):
            self.side = settings["input_size"][-1]
        self.mean = nn.Buffer(255 * torch.tensor(settings["mean"])[:, None, None])
        self.deviation = nn.Buffer(255 * torch.tensor(settings["std"])[:, None, None])
        self.channels = self(torch.zeros(1, 3, self.side, self.side)).shape[-1]
        self._layers = [m for m in model.modules() if isinstance(m, nn.Linear | nn.Conv2d)]
        for layer in self._layers:
            parametrize.register_parametrization(layer, "weight", LowRankChange(layer.weight, rank))

    def train(self, mode: bool = True) -> "TimmModel":
        """Its batch normalisation keeps the pretrained statistics."""
        return self

    def merge(self) -> None:
        for layer in self._layers:
            parametrize.remove_parametrizations(layer, "weight")

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, 3, side, side) grey levels to (batch, rows, columns, channels)."""
        (maps,) = self.model.forward_intermediates(
            (pixels - self.mean) / self.deviation, indices=1, norm=True, intermediates_only=True
        )
        return maps.permute(0, 2, 3, 1)
