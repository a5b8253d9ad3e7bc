"""Turns a file's bytes into text. No guess can tell code pages apart, so the user names those."""

import json
import unicodedata

from flaplab.errors import InputError


class EncodingError(InputError):
    """The remedy is to name the file's encoding, or to name another."""


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Without `encoding`, UTF-8, UTF-16 or UTF-32."""
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise EncodingError(
            f"{_cause(error, name, encoding)} Save it as UTF-8, or name the encoding that it has, "
            "such as windows-1252 (Western Windows), mac-roman (older Macs) or windows-1254 "
            "(Turkish Windows)."
        ) from error


def decode_unicode(data: bytes, name: str) -> str:
    """For JSON and TOML, which allow no code page, so that there is none to name."""
    try:
        return decode(data, name)
    except EncodingError as error:
        raise InputError(f"{_cause(error.__cause__, name, None)} Save it as UTF-8.") from error


def plain_text(text: object) -> str:
    """A name on one line, without the characters that a database or a terminal cannot take."""
    line = unicodedata.normalize("NFC", " ".join(str(text).split()))
    if line.isprintable():
        return line
    return "".join(c for c in line if unicodedata.category(c) not in ("Cc", "Cs"))


def _cause(error: BaseException | None, name: str, encoding: str | None) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return f"{name} cannot be read as {str(encoding)[:40]!r}, which is no known encoding."
    line = len(error.object[: error.start + 1].splitlines())
    return f"{name} is not text in {encoding or 'Unicode (UTF-8)'}, as line {line} shows."
