"""From a card to an observer that can play."""

import logging
import pkgutil
import shutil
from functools import cache

import torch

from flaplab.cards import ModelCard, file_sha256
from flaplab.chat.store import ReplyStore
from flaplab.errors import InputError
from flaplab.observers import Observer
from models.chat.observer import keeping_replies
from models.playing.click_sources import with_click_source

log = logging.getLogger(__name__)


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
        return _default_device()
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        reason = str(error).partition("\n")[0]
        raise InputError(f"The device {name!r} cannot be used: {reason}") from error


@cache
def _default_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    if shutil.which("nvidia-smi"):
        log.warning(
            "This machine has NVIDIA's driver, but torch %s can use no GPU here, so models run "
            "on the CPU. Check that the driver and the card are new enough for it.",
            torch.__version__,
        )
    return torch.device("cpu")


def _check_weights(card: ModelCard) -> None:
    if not card.weights_path.is_file():
        raise InputError(f"The weights of {card.name} are missing: {card.weights_path}")
    if file_sha256(card.weights_path) != card.weights_sha256:
        raise InputError(
            f"{card.weights_path} is not the file that the card of {card.name} describes: "
            "its SHA-256 differs"
        )
