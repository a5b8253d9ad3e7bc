"""How a play's replies and ratings stand in the database."""

from collections.abc import Sequence
from typing import Any

from flaplab.observers import Rating, Reply


def pack_replies(replies: Sequence[Reply]) -> list[dict[str, Any]] | None:
    return [reply._asdict() for reply in replies] or None


def unpack_replies(stored: list[dict[str, Any]] | None) -> Sequence[Reply]:
    return tuple(Reply(**reply) for reply in stored) if stored else ()


def pack_ratings(ratings: Sequence[Rating]) -> list[dict[str, Any]] | None:
    """In the form of participants' ratings."""
    return [each._asdict() | {"box": each.box and each.box._asdict()} for each in ratings] or None
