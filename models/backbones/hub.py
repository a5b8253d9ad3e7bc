"""Backbone weights from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from flaplab.errors import InputError

REACH_TIMEOUT_S = 5


def hub_file(repository: str, filename: str = "model.safetensors") -> Path:
    """A file of a hub model. Once it is in the hub's cache, the network is never asked."""
    cached = try_to_load_from_cache(repository, filename)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # A download retries for a long time, so ask once first.
        get_hf_file_metadata(hf_hub_url(repository, filename), timeout=REACH_TIMEOUT_S)
        return Path(hf_hub_download(repository, filename))
    except Exception as error:  # the hub's client raises its HTTP library's errors, which vary
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Could not fetch {repository} from the Hugging Face hub: {reason}. "
            "It is downloaded once; after that no network is needed."
        ) from error


def weights_file(source: str) -> Path:
    """Of a hub model, of one that is saved in a folder, or the file that `source` names."""
    if source.endswith(".safetensors"):
        return Path(source)
    return Path(source) / "model.safetensors" if Path(source).is_dir() else hub_file(source)


def found_from_anywhere(source: str) -> str:
    """As a card must name a backbone."""
    return str(Path(source).resolve()) if Path(source).is_dir() else source


def quieten_transformers() -> None:
    """Its remarks on parts of a model that are never used read like faults."""
    from transformers import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
