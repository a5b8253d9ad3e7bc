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
# The commits behind the shipped models and the defaults. A later upload changes none of them.
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "facebook/dinov2-base": "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
}


def pinned(source: str) -> tuple[str, str]:
    """A repository and its revision, from `owner/name` or `owner/name@commit`, or a folder."""
    if Path(source).is_dir():
        return source, "main"
    repository, _, revision = source.partition("@")
    return repository, revision or REVISIONS.get(repository, "main")


def hub_file(source: str, filename: str = "model.safetensors") -> Path:
    """A file of a hub model. Once it is in the hub's cache, the network is never asked."""
    repository, revision = pinned(source)
    cached = try_to_load_from_cache(repository, filename, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # A download retries for a long time, so ask once first.
        url = hf_hub_url(repository, filename, revision=revision)
        get_hf_file_metadata(url, timeout=REACH_TIMEOUT_S)
        return Path(hf_hub_download(repository, filename, revision=revision))
    except Exception as error:  # the hub's client raises its HTTP library's errors, which vary
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Could not fetch {source} from the Hugging Face hub: {reason}. "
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
