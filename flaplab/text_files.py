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
        raise _not_decoded(error, name, encoding) from error


def plain_text(text: object) -> str:
    """A name on one line, without the characters that a database or a terminal cannot take."""
    line = unicodedata.normalize("NFC", " ".join(str(text).split()))
    if line.isprintable():
        return line
    return "".join(c for c in line if unicodedata.category(c) not in ("Cc", "Cs"))


def _not_decoded(error: Exception, name: str, encoding: str | None) -> EncodingError:
    if not isinstance(error, UnicodeDecodeError):
        cause = f"{name} cannot be read as {str(encoding)[:40]!r}, which is no known encoding."
    else:
        line = len(error.object[: error.start + 1].splitlines())
        cause = f"{name} is not text in {encoding or 'Unicode (UTF-8)'}, as line {line} shows."
    return EncodingError(
        f"{cause} Save it as UTF-8, or name the encoding that it has, such as windows-1252 "
        "(Western Windows), mac-roman (older Macs) or windows-1254 (Turkish Windows)."
    )
