"""flaplab model add"""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from flaplab.errors import ConflictError, InputError, named_faults

cli = typer.Typer()

OPENAI, OPENAI_KEY = ("https", "api.openai.com"), "OPENAI_API_KEY"
LONGEST_NAME = 37  # a card's name must have room for -humanclick


@cli.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What studies will call it")],
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="An OpenAI-compatible chat endpoint")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="ID", help="The model's id at that endpoint")
    ] = None,
    key_env: Annotated[
        str | None,
        typer.Option(metavar="VARIABLE", help="The environment variable that holds its key"),
    ] = None,
    hub: Annotated[
        str | None, typer.Option(metavar="ID", help="A model on the Hugging Face hub, or a folder")
    ] = None,
    revision: Annotated[str, typer.Option(help="Its branch, tag or commit on the hub")] = "main",
    split_pictures: Annotated[
        bool, typer.Option("--split-pictures", help="Let a hub model cut frames into tiles")
    ] = False,
    title: Annotated[str | None, typer.Option(help="For legends and tables")] = None,
    temperature: Annotated[float, typer.Option(help="0 gives the likeliest reply")] = 0,
    max_tokens: Annotated[int, typer.Option(help="The longest reply, with its reasoning")] = 200,
    setting: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Another sampling setting, such as top_p=0.9"),
    ] = None,
    prompts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of your own questions")
    ] = None,
    parallel: Annotated[int, typer.Option(help="Calls to the endpoint at one time")] = 8,
    timeout: Annotated[float, typer.Option(help="Seconds to wait for each reply")] = 120,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a model that was added under this name")
    ] = False,
) -> None:
    """Add a vision-language model, at an endpoint or from the hub."""
    from app.settings import Settings
    from flaplab.cards import write_card
    from flaplab.chat.card import chat_card
    from flaplab.chat.settings import Chat

    if bool(hub) == bool(endpoint) or bool(endpoint) != bool(model):
        raise InputError("Give either --endpoint URL with --model ID, or --hub ID.")
    if endpoint and revision != "main":
        raise InputError("--revision is for --hub. An endpoint's version is part of its model id.")
    installed = Settings().models_folder
    folder = _folder_for(name, installed, replace=replace)
    with named_faults():
        chat = Chat(
            model=hub or model or "",
            endpoint=endpoint,
            key_env=key_env,
            temperature=temperature,
            max_tokens=max_tokens,
            settings=dict(map(_setting, setting or [])),
            split_pictures=split_pictures,
            prompts=_read_prompts(prompts),
            parallel=parallel,
            timeout=timeout,
        )
    if hub:
        from models.chat.local import fetch

        source, commit = fetch(hub, revision)
        chat = chat.model_copy(update={"model": source, "revision": commit})
    elif not key_env and urlsplit(chat.endpoint or "")[:2] == OPENAI:
        chat = chat.model_copy(update={"key_env": OPENAI_KEY})
    card = chat_card(name, chat, title)
    folder.mkdir(parents=True, exist_ok=True)
    write_card(card, folder)
    typer.echo(f'{card.description}\nA study can now have: models = ["{name}"]')
    if chat.key_env and not os.environ.get(chat.key_env):
        typer.echo(f"Note: {chat.key_env} is not set here. Set it where the worker runs.")
    elif endpoint and not chat.key_env:
        typer.echo("Note: no key will be sent. If the endpoint needs one, add --key-env.")


def _folder_for(name: str, installed: Path, *, replace: bool) -> Path:
    from flaplab.cards import NAME_PATTERN, SOURCE_TITLES, available_cards

    if not re.fullmatch(NAME_PATTERN, name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"A model's name has up to {LONGEST_NAME} lower-case letters, digits, - and _."
        )
    endings = tuple(f"-{source}" for source in (*SOURCE_TITLES, "simclick"))
    if name in ("human", "simulated") or name.endswith(endings):
        raise InputError(f"{name!r} would be mistaken for participants or for a source of clicks.")
    existing = available_cards(installed).get(name)
    if existing is None:
        return installed / name
    if not (existing.chat and existing.folder.is_relative_to(installed)):
        raise ConflictError(f"{name} is the name of another kind of model. Choose another name.")
    if not replace:
        raise ConflictError(f"There is already a model named {name}. --replace replaces it.")
    return existing.folder


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise InputError("--setting takes NAME=VALUE, such as top_p=0.9.")
    with suppress(ValueError):
        return name, json.loads(value)
    return name, value


def _read_prompts(path: Path | None) -> Any:
    from flaplab.text_files import decode_unicode

    try:
        return tomllib.loads(decode_unicode(path.read_bytes(), str(path))) if path else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not TOML: {error}") from error
