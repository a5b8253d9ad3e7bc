"""Reads the lists of a COCO file one item at a time, so that its size does not matter.

ijson needs a pass for each list, which takes four times as long in all, and it refuses the NaN
that Python's json module writes.
"""

import io
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from flaplab.errors import InputError

SECTIONS = ("licenses", "categories", "images", "annotations")
CHUNK_CHARACTERS = 1 << 18
LONGEST_ITEM = 50_000_000  # characters; the mask of a crowd has some thousands

_NEXT_MARK = re.compile(r"[^ \t\r\n]")
_decode = json.JSONDecoder(parse_constant=lambda _: None).raw_decode


def stream_items(
    path: Path, progress: Callable[[int, int], None] | None = None, encoding: str | None = None
) -> Iterator[tuple[str, Any]]:
    """Each (section, item). `progress` gets the bytes read and the bytes in all."""
    size = path.stat().st_size
    with path.open("rb") as file:

        def read(characters: int) -> str:
            more = text.read(characters)
            if progress:
                progress(file.tell(), size)
            return more

        try:
            with io.TextIOWrapper(file, encoding or json.detect_encoding(file.peek())) as text:
                yield from _sections(_Window(read))
        except (UnicodeError, LookupError) as error:
            wanted = encoding or "UTF-8"
            raise InputError(f"{path.name} is not JSON in {wanted}. Save it as UTF-8.") from error
        except RecursionError as error:
            raise InputError(f"{path.name} has lists or objects nested too deep.") from error
        except ValueError as error:
            raise InputError(f"{path.name} is not valid JSON, or is cut short: {error}") from error


def _sections(window: "_Window") -> Iterator[tuple[str, Any]]:
    if window.peek() == "[":  # such as a detector's results, which have no sections
        return
    for _ in window.members("{", "}"):
        section = window.value()
        window.take(":")
        if window.peek() != "[":
            window.value()
            continue
        for _ in window.members("[", "]"):
            item = window.value()
            if section in SECTIONS:
                yield section, item
    if window.peek():
        raise window.fault("More follows the end")


class _Window:
    """The part of a JSON text that has been read and not yet decoded."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read, self._text, self._at, self._line = read, "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space. Empty at the end."""
        while not (mark := _NEXT_MARK.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._widen():
                return ""
        self._at = mark.start()
        return mark[0]

    def take(self, *allowed: str) -> str:
        if (mark := self.peek()) not in allowed:
            raise self.fault(f"Expecting {' or '.join(map(repr, allowed))}")
        self._at += 1
        return mark

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member of a list or an object, for the caller to take it."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take(",", closing) == ",":
            yield

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = self._near_edge(error.pos) or error.msg.startswith("Unterminated string")
                if cut and self._widen():
                    continue
                self._at = error.pos
                raise self.fault(error.msg.removesuffix(" at")) from None
            if not (self._near_edge(end) and self._widen()):
                self._at = end
                return value

    def fault(self, cause: str) -> ValueError:
        line = self._line + self._text.count("\n", 0, self._at)
        place = repr(near) if (near := self._text[self._at : self._at + 30]) else "the end"
        return ValueError(f"{cause} at {place}, on line {line:,}.")

    def _near_edge(self, position: int) -> bool:
        """Where a number, a word or an escape may have been cut in two."""
        return position > len(self._text) - 16

    def _widen(self) -> bool:
        rest = self._text[self._at :]
        if len(rest) > LONGEST_ITEM:
            raise self.fault(f"An entry of over {LONGEST_ITEM:,} characters starts")
        if not (more := self._read(max(CHUNK_CHARACTERS, len(rest)))):
            return False
        self._line += self._text.count("\n", 0, self._at)
        self._text, self._at = rest + more, 0
        return True
