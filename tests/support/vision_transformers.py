"""Tiny random DINOv2, SigLIP and timm models, saved as the hub's are."""

import timm
import torch
from tokenizers import Tokenizer, pre_tokenizers
from tokenizers.models import WordLevel
from transformers import (
    Dinov2Config,
    Dinov2Model,
    PreTrainedTokenizerFast,
    SiglipConfig,
    SiglipModel,
)

SIZES = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
PICTURES = {"image_size": 32, "patch_size": 8}


def save_tiny_dinov2(folder):
    return _saved(Dinov2Model(Dinov2Config(**SIZES, **PICTURES, mlp_ratio=1)), folder)


def save_tiny_siglip(folder):
    sizes = SIZES | {"intermediate_size": 64}
    words = {"vocab_size": 8, "bos_token_id": None, "eos_token_id": None}
    config = SiglipConfig(text_config=sizes | words, vision_config=sizes | PICTURES)
    tokenizer = Tokenizer(WordLevel({"?": 0, "apple": 1, "boat": 2, "cow": 3}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="?").save_pretrained(folder)
    return _saved(SiglipModel(config), folder)


def save_tiny_timm(architecture, folder):
    torch.manual_seed(0)
    timm.models._hub.save_for_hf(timm.create_model(architecture), folder, safe_serialization=True)


def _saved(model, folder):
    """No parameter is left at zero or one, so that leaving any out would show."""
    generator = torch.Generator().manual_seed(0)
    for name, value in model.named_parameters():
        is_gain = "norm" in name and name.endswith("weight")
        value.data = is_gain + 0.08 * torch.randn(value.shape, generator=generator)
    model.save_pretrained(folder)
    return model.eval()
