"""From a card to an observer that can play."""

import pkgutil

import torch

from flaplab.cards import ModelCard, file_sha256
from flaplab.chat.store import ReplyStore
from flaplab.errors import InputError
from flaplab.observers import Observer
from models.chat.observer import keeping_replies
from models.playing.click_sources import with_click_source


def load_observer(
    card: ModelCard, device: str | None = None, replies: ReplyStore | None = None
) -> Observer:
    """The card's network with the card's click source. A chat model keeps its `replies`."""
    network = load_network(card, device)
    if replies is not None:
        network = keeping_replies(network, replies)
    return with_click_source(network, card.click_source)


def load_network(card: ModelCard, device: str | None = None) -> Observer:
    """The same for all of a model's click sources."""
    if card.weights is not None:
        _check_weights(card)
    try:
        load = pkgutil.resolve_name(card.loader)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"The loader of {card.name}, {card.loader}, is missing: {error}"
        ) from error
    return load(card, choose_device(device))


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA when it is present."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        reason = str(error).partition("\n")[0]
        raise InputError(f"The device {name!r} cannot be used: {reason}") from error


def _check_weights(card: ModelCard) -> None:
    if not card.weights_path.is_file():
        raise InputError(f"The weights of {card.name} are missing: {card.weights_path}")
    if file_sha256(card.weights_path) != card.weights_sha256:
        raise InputError(
            f"{card.weights_path} is not the file that the card of {card.name} describes: "
            "its SHA-256 differs"
        )
