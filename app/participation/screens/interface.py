"""What a screen must say about itself. Each kind has a module in `static/play/screens/` too."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from app.records.tables.participation import Status
from app.tasks.interface import Sent
from flaplab.errors import InputError, named_faults

Reply = TypeVar("Reply", bound=Sent)


@dataclass(frozen=True)
class Verdict:
    kept: dict[str, Any] = field(default_factory=dict)  # what to store of the reply
    passed: bool | None = None
    done: bool = True  # False: the screen is shown again
    ends_as: Status | None = None


@dataclass(frozen=True)
class Screen(ABC):
    kind: ClassVar[str]
    key: str  # unique within an assignment
    before: int  # the position of the trial that follows it

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What the browser is told."""

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        """Raise `InputError` to refuse a reply."""
        return Verdict()

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        """A reply that passes."""
        return {}


def parse_reply(shape: type[Reply], reply: dict[str, Any]) -> Reply:
    with named_faults():
        return shape.model_validate(reply, strict=True)


def check_offered(choice: object, options: Sequence[object], question: str) -> None:
    if choice not in options:
        raise InputError(f"Choose one of the options for “{question}”")
