"""Errors whose message is meant for the person who gave the input."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the fix."""


class NotFoundError(InputError):
    """The named thing does not exist."""


class ConflictError(InputError):
    """The request is well formed, but the present state does not allow it."""


class UnusableError(InputError):
    """One picture or box cannot be used. The message is the reason that it is counted under."""


def describe_invalid(error: "ValidationError") -> str:
    """One line for each fault, starting with the field's dotted name."""
    lines = []
    for fault in error.errors():
        field = ".".join(str(part) for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        lines.append(f"{field}: {message}" if field else message)
    return "\n".join(lines)


@contextmanager
def named_faults() -> Iterator[None]:
    """What pydantic refuses becomes a plain message."""
    from pydantic import ValidationError  # every command imports this module, --help too

    try:
        yield
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
