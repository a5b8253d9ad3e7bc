"""Reads the shipped languages, and fills in the placeholders of their texts."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent
SHIPPED = sorted(path.stem for path in _FOLDER.glob("*.toml"))
PLACEHOLDER = re.compile(r"\{(\w+)\}")
PLURAL_FORM = re.compile(r"_(zero|one|two|few|many)$")


def shipped_file(lang: str) -> str:
    return (_FOLDER / f"{lang}.toml").read_text(encoding="utf-8")


def shipped(lang: str, part: str = "words") -> Mapping[str, str]:
    """`words` or `categories`; none if the language is not shipped. de-AT has those of de."""
    language = lang.partition("-")[0].lower()
    return _parts(language)[part] if language in SHIPPED else {}


@cache
def _parts(language: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(shipped_file(language))["language"]


def fill(text: str, values: Mapping[str, object]) -> str:
    """Unlike `str.format`, it takes a lab's other braces as text."""
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


class Phrase(str):
    """English text that knows its key, so that it can be said in a study's language later."""

    key: str
    values: dict[str, str]


def phrase(key: str, /, **values: str) -> Phrase:
    made = Phrase(fill(shipped("en")[key], values))
    made.key, made.values = key, values
    return made
