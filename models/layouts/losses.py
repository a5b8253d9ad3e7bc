"""Losses that teach a network about the objects that the flap does not hide."""

from torch import Tensor
from torch.nn import functional

from models.layouts import boxes

RELATION_WEIGHT = 0.05


def relation_loss(logits: Tensor, flaps: Tensor, others: Tensor, labels: Tensor) -> Tensor:
    """For (batch, RELATIONS, categories) logits of how other objects relate to the flap."""
    held = boxes.relations(flaps, others, labels, logits.shape[-1])
    total = functional.binary_cross_entropy_with_logits(logits, held, reduction="sum")
    return RELATION_WEIGHT * total / len(flaps)


def object_loss(logits: Tensor, cells: Tensor, others: Tensor, labels: Tensor) -> Tensor:
    """For (batch, cells, categories) logits of which objects each cell shows."""
    used = max(1, int((labels >= 0).any(0).cumsum(0).argmax()) + 1)  # the rest is padding
    others, cells, categories = others[:, None, :used], cells[:, :, None], logits.shape[-1]
    smaller = boxes.area(others).minimum(boxes.area(cells)).clamp_min(1e-6)
    shown = boxes.by_category(boxes.overlap(others, cells) / smaller, labels[:, :used], categories)
    return functional.binary_cross_entropy_with_logits(logits.float(), shown) * categories
