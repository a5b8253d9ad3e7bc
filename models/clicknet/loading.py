"""The loader that the cards of the paper's networks name."""

from collections.abc import Callable
from functools import lru_cache

import torch
from safetensors.torch import load_file
from torch import Tensor

from flaplab.cards import ModelCard
from flaplab.errors import InputError
from models.backbones.hub import weights_file
from models.backbones.vgg import LAYER_KEY, layers_sha256, read_layers
from models.clicknet.backbones import Backbone, VggBackbone, open_backbone
from models.clicknet.config import HeadConfig
from models.clicknet.encoders import Encoder, encoder_maker
from models.clicknet.heads import Head
from models.clicknet.observer import NetworkObserver

LOADER = f"{__name__}:load"


def load(card: ModelCard, device: torch.device) -> NetworkObserver:
    """The weights file holds the head, and what the backbone learnt."""
    tensors = load_file(card.weights_path)
    head = Head(HeadConfig.model_validate(card.config["head"]))
    in_head = head.state_dict()
    head.load_state_dict({key: tensors.pop(key) for key in in_head.keys() & tensors.keys()})
    source = card.backbone, card.config["backbone_sha256"]
    adapted = not all(map(LAYER_KEY.fullmatch, tensors))
    if adapted:
        make_encoder = encoder_maker(_adapted_backbone(card, tensors), device)
    elif tensors:
        make_encoder = encoder_maker(VggBackbone(hub_layers(*source) | tensors), device)
    else:
        make_encoder = _shared_encoder_maker(*source, device)
    alone = adapted and device.type == "cpu"
    observer = NetworkObserver(head.to(device).eval(), make_encoder, card.categories, device, alone)
    observer.warm_up()
    return observer


def hub_layers(repository: str | None, sha256: str) -> dict[str, Tensor]:
    if repository is None:
        return {}
    layers = read_layers(weights_file(repository))
    _check_unchanged(repository, layers_sha256(layers), sha256)
    return layers


def _adapted_backbone(card: ModelCard, learnt: dict[str, Tensor]) -> Backbone:
    assert card.backbone is not None
    backbone = open_backbone(card.backbone, side=card.config["recipe"]["side"])
    _check_unchanged(card.backbone, backbone.sha256, card.config["backbone_sha256"])
    for name, value in backbone.learnt().items():
        value.detach().copy_(learnt[name])
    return backbone


def _check_unchanged(repository: str, sha256: str, expected: str) -> None:
    if sha256 != expected:
        raise InputError(
            f"The hub's {repository} is not the one that this model was trained on. Add the "
            "earlier commit to the backbone in its card, as in owner/name@commit."
        )


@lru_cache(maxsize=1)
def _shared_encoder_maker(
    repository: str | None, sha256: str, device: torch.device
) -> Callable[[], Encoder]:
    """Networks on one frozen backbone share its 300 MB of prepared weights."""
    return encoder_maker(VggBackbone(hub_layers(repository, sha256)), device)
