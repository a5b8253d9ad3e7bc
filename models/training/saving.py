"""Where a trained model goes: its weights and its card, in a folder of its name."""

import re
from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save_file
from torch import Tensor

from flaplab.cards import (
    NAME_PATTERN,
    SOURCE_TITLES,
    ModelCard,
    available_cards,
    file_sha256,
    write_card,
)
from flaplab.errors import ConflictError, InputError


def claim_folder(name: str, models_folder: Path, *, overwrite: bool) -> Path:
    if not re.fullmatch(NAME_PATTERN, f"{name}-humanclick"):  # the longest ending must fit too
        raise InputError("A name is up to 37 lower-case letters, digits, hyphens and underscores.")
    folder = models_folder / name
    holder = available_cards(models_folder).get(name)
    reserved = name in ("default", "checkpoint") or name.rpartition("-")[2] in SOURCE_TITLES
    if reserved or (holder and holder.folder != folder):
        raise ConflictError(f"The name {name} is taken or reserved. Choose another --name.")
    if holder and not overwrite:
        raise ConflictError(
            f"There is already a model named {name}. Choose another --name, or add --overwrite; "
            "studies that were launched with it would then lose it."
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def save_model(card: ModelCard, tensors: Mapping[str, Tensor], folder: Path) -> None:
    """Stores half precision, names the weights in the card, and ends the unfinished run."""
    weights = folder / f"{card.name}.safetensors"
    save_file({key: value.detach().half().contiguous() for key, value in tensors.items()}, weights)
    named = {"weights": weights.name, "weights_sha256": file_sha256(weights)}
    write_card(card.model_copy(update=named), folder)
    for checkpoint in folder.glob("checkpoint.*"):
        checkpoint.unlink()
