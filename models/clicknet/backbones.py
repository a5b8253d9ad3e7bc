"""The backbones that a ClickNet can look through."""

from pathlib import Path
from typing import ClassVar

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from flaplab.errors import InputError
from models.backbones.hub import weights_file
from models.backbones.lens import Lens
from models.backbones.pretrained import read_backbone
from models.backbones.timm_model import TimmModel
from models.backbones.transformer import Transformer
from models.backbones.vgg import LAYER_KEY, Vgg, layers_sha256, read_layers
from models.clicknet.look import COVERED, PLACE_FEATURES, Look, even_edges, places
from models.layouts import boxes

RANK = 8  # of the learnt change to each layer
FOCUS = 0.75  # how much the flap's surroundings are enlarged


class Backbone(nn.Module):
    peak_rate: ClassVar[float]  # the default for what it learns
    sha256: str  # of the pretrained values
    channels: int
    named = False  # see `HeadConfig`

    def forward(self, pixels: Tensor, flaps: Tensor) -> Look:
        """From (batch, height, width, 3) bytes, and flaps in fractions of the frame."""
        raise NotImplementedError

    def learnt(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def run_on(self, device: torch.device) -> None:
        self.to(device)

    def stop_learning(self) -> None:
        """Become as quick as possible."""
        self.requires_grad_(False)


class VggBackbone(Backbone):
    """The paper's: it sees the frame pixel for pixel."""

    peak_rate = 1e-4

    def __init__(self, layers: dict[str, Tensor], fine_tune: int = 0) -> None:
        super().__init__()
        self.vgg = Vgg(layers)
        self.sha256, self.channels = self.vgg.sha256, self.vgg.channels
        if fine_tune > len(self.vgg.layers):
            raise InputError(f"fine_tune: the backbone has {len(self.vgg.layers)} convolutions")
        for layer in self.vgg.layers[len(self.vgg.layers) - fine_tune :]:
            layer.requires_grad_(True)

    def forward(self, pixels: Tensor, flaps: Tensor) -> Look:
        """It also takes what its frozen layers made of the pixels."""
        cached = pixels.is_floating_point()
        return Look.even(self.vgg.tuned_pass(pixels.float()) if cached else self.vgg(pixels))

    def learnt(self) -> dict[str, Tensor]:
        return {name.removeprefix("vgg."): value for name, value in super().learnt().items()}


class TransformerBackbone(Backbone):
    """SigLIP or DINOv2. Each patch is also told where it lies relative to the flap."""

    peak_rate = 1e-3

    def __init__(self, source: str, side: int) -> None:
        super().__init__()
        weights = read_backbone(source)
        self.sha256, self.transformer = layers_sha256(weights), Transformer(weights, RANK)
        self.channels, self.named = self.transformer.width, self.transformer.pooling is not None
        self.patches = max(1, side // self.transformer.patch_size)
        self.mark = nn.Sequential(
            nn.Linear(PLACE_FEATURES + boxes.GEOMETRY_FEATURES, 64),
            nn.GELU(),
            nn.Linear(64, self.channels, bias=False),
        )
        nn.init.zeros_(self.mark.get_parameter("2.weight"))

    def forward(self, pixels: Tensor, flaps: Tensor) -> Look:
        model, count = self.transformer, self.patches
        with torch.autocast(pixels.device.type, enabled=False):  # it sets its own precision
            lens, picture = _through_lens(pixels, flaps, count * model.patch_size)
            look = Look(torch.empty(0), *lens.sources(count))
            where = places(look.cells(), flaps)
            shape = boxes.geometry(flaps)[:, None].expand(-1, count * count, -1)
            hidden = where[..., COVERED, None] > 0.9
            tokens = torch.where(hidden, model.hidden_token, model.embed(picture))
            tokens = tokens + model.token_scale * self.mark(torch.cat([where, shape], -1)) / 4
            edges = even_edges(1, count, flaps)
            tokens = tokens + model.position(
                boxes.centres(look._replace(xs=edges, ys=edges).cells())
            )
            summary = model.summary_token.expand(len(pixels), 1, -1)
            features = model(torch.cat([summary, tokens], 1))[:, 1:].unflatten(1, (count, count))
        look = look._replace(features=features)
        return look._replace(pool=self._pool) if self.named else look

    def _pool(self, features: Tensor, weights: Tensor) -> Tensor:
        assert self.transformer.pooling is not None
        return self.transformer.pooling(features, (weights + 1e-12).log())

    def run_on(self, device: torch.device) -> None:
        self.to(device)
        self.transformer.run_on(device)

    def stop_learning(self) -> None:
        self.transformer.merge(tokens=self.patches**2)
        super().stop_learning()


class TimmBackbone(Backbone):
    peak_rate = 5e-4

    def __init__(self, source: str, side: int) -> None:
        super().__init__()
        self.model = TimmModel(source, side, RANK)
        self.sha256, self.channels = self.model.sha256, self.model.channels

    def forward(self, pixels: Tensor, flaps: Tensor) -> Look:
        lens, picture = _through_lens(pixels, flaps, self.model.side)
        features = self.model(picture)
        return Look(features, *lens.sources(features.shape[1]))

    def stop_learning(self) -> None:
        self.model.merge()


def open_backbone(source: str, *, side: int, fine_tune: int = 0) -> Backbone:
    """`source` is a hub model, a folder that holds one, or a .safetensors file of a VGG."""
    path = weights_file(source)
    try:
        with safe_open(path, "pt") as file:
            keys = list(file.keys())
    except SafetensorError as error:
        raise InputError(f"{path} is not a safetensors file: {error}") from error
    features = [key for key in keys if key.startswith("features.")]
    if path == Path(source) or (features and all(map(LAYER_KEY.fullmatch, features))):
        return VggBackbone(read_layers(path), fine_tune)
    if fine_tune:
        raise InputError(f"fine_tune counts a VGG's convolutions. All layers of {source} adapt.")
    is_timm = not any("embeddings.patch_embedding" in key for key in keys)
    return TimmBackbone(source, side) if is_timm else TransformerBackbone(source, side)


def _through_lens(pixels: Tensor, flaps: Tensor, side: int) -> tuple[Lens, Tensor]:
    lens = Lens(flaps, FOCUS)
    return lens, lens.look(pixels.permute(0, 3, 1, 2).float(), side)
