"""The tensors of a DINOv2 or SigLIP model, under one set of names."""

import re

from safetensors import safe_open
from torch import Tensor

from flaplab.errors import InputError
from models.backbones.hub import weights_file

SIGLIP_PREFIX = "vision_model."
# Both families' tensor names, brought to one form.
RENAMES = {
    r"^vision_model\.": "",
    r"^encoder\.layers?\.": "blocks.",
    r"attention\.attention\.(.)\w+|self_attn\.([qkv])_proj": r"\1\2",
    r"attention\.output\.dense|self_attn\.out_proj": "out",
    r"layer_norm": "norm",
    r"^(post_)?layernorm": "norm",
    r"embeddings\.patch_embedding(s\.projection)?": "patches",
    r"embeddings\.position_embedding(s|\.weight)": "positions",
}

Weights = dict[str, Tensor]


def read_backbone(name: str) -> Weights:
    """The image half of a hub model, or of one that is saved in a folder."""
    with safe_open(weights_file(name), "pt") as file:
        keys = file.keys()
        keys = [key for key in keys if key.startswith(SIGLIP_PREFIX)] or keys
        weights = {_renamed(key): file.get_tensor(key).float() for key in keys}
    if not {"patches.weight", "positions", "blocks.0.mlp.fc1.weight"} <= weights.keys():
        raise InputError(f"{name} is not a DINOv2 or SigLIP model in the format of transformers")
    return weights


def _renamed(key: str) -> str:
    for pattern, replacement in RENAMES.items():
        key = re.sub(pattern, replacement, key)
    return key


def within(weights: Weights, prefix: str) -> Weights:
    return {key[len(prefix) :]: value for key, value in weights.items() if key.startswith(prefix)}
