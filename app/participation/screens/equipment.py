"""Waits for a device and a window that the study allows, as the browser reports them."""

import random
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from app.design.procedure import Requirements
from app.participation.screens.interface import Screen, Verdict, parse_reply
from app.records.tables.participation import Status
from app.tasks.interface import Sent

EQUIPMENT = "equipment"


class _EquipmentReply(Sent):
    device: Literal["desktop", "tablet", "phone"]
    window_width: int = Field(ge=0, le=100_000)
    window_height: int = Field(ge=0, le=100_000)


def describe_requirements(requirements: Requirements) -> dict[str, Any]:
    return {
        "devices": requirements.devices,
        "width": requirements.window_width,
        "height": requirements.window_height,
    }


@dataclass(frozen=True)
class Equipment(Screen):
    """The page replies once the requirements are met, or when the participant gives up."""

    kind = "equipment"
    requirements: Requirements

    def describe(self) -> dict[str, Any]:
        return describe_requirements(self.requirements)

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        found, needed = parse_reply(_EquipmentReply, reply), self.requirements
        passed = (
            found.device in needed.devices
            and found.window_width >= needed.window_width
            and found.window_height >= needed.window_height
        )
        return Verdict(found.model_dump(), passed, ends_as=None if passed else Status.SCREENED_OUT)

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        return {
            "device": rng.choice(self.requirements.devices),
            "window_width": max(1280, self.requirements.window_width),
            "window_height": max(800, self.requirements.window_height),
        }
