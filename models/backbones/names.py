"""What SigLIP's text half makes of the categories' names."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from models.backbones.hub import pinned, quieten_transformers

CAPTIONS = (
    "a photo of a {}.",
    "a {}",
    "a blurry photo of a {}.",
    "there is a {} in the scene.",
    "a photo of a person with a {}.",
    "a close-up photo of the {}.",
)
CAPTION_TOKENS = 64  # SigLIP reads its last token, and was trained with this padding


@torch.no_grad()
def embed_names(backbone: str, categories: list[str], forms: Sequence[str] = CAPTIONS) -> Tensor:
    """One unit vector for each category."""
    from transformers import AutoTokenizer, SiglipModel  # slow to import

    quieten_transformers()
    repository, revision = pinned(backbone)
    tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
    reader = SiglipModel.from_pretrained(repository, revision=revision).text_model
    embeddings = []
    for category in categories:
        captions = [caption.format(category).lower() for caption in forms]
        tokens = tokenizer(
            captions,
            padding="max_length",
            max_length=CAPTION_TOKENS,
            truncation=True,
            return_tensors="pt",
        )
        embeddings.append(functional.normalize(reader(tokens.input_ids).pooler_output).mean(0))
    return functional.normalize(torch.stack(embeddings))
