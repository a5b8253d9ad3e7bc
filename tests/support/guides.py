"""Reads the code blocks of the guides."""

import re
from pathlib import Path
from typing import NamedTuple

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
_BLOCK = re.compile(r"(?:[Ss]ave\sthis\sas\s`([^`]+)`[^`]*)?```(\w+)\n(.*?)```", re.DOTALL)


class Block(NamedTuple):
    file: str  # under which the guide says to save it, if it does
    language: str
    code: str


def guide_text(name):
    return (GUIDES / f"{name}.md").read_text(encoding="utf-8")


def guide_blocks(name):
    return [Block(*found) for found in _BLOCK.findall(guide_text(name))]
