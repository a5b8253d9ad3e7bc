"""A card gives the size of a pixel, and the blind spot the distance of the eye."""

import math
import random
import statistics
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from app.participation.screens.interface import Screen, Verdict, parse_reply
from app.tasks.interface import Sent

CALIBRATION = "calibration"
CARD_MM = (85.60, 53.98)  # ISO/IEC 7810 ID-1
BLIND_SPOT_DEGREES = 13.5
PASSES = 5
TRIES = 3
PLAUSIBLE_DISTANCE_MM = (150, 1200)

Length = Annotated[float, Field(gt=0, le=1e5)]


class _Measures(Sent):
    """Lengths are in CSS pixels."""

    card_px: float = Field(ge=50, le=5000, description="The card's long side")
    blind_spot_px: list[Length] = Field(min_length=PASSES, max_length=PASSES)
    screen_width: Length
    screen_height: Length
    pixel_ratio: float = Field(gt=0, le=100)


class _CalibrationReply(Sent):
    measures: _Measures | None  # None: skipped


@dataclass(frozen=True)
class Calibration(Screen):
    kind = "calibration"

    def describe(self) -> dict[str, Any]:
        return {"card_mm": CARD_MM, "passes": PASSES}

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        measures = parse_reply(_CalibrationReply, reply).measures
        if measures is None:
            return Verdict({"skipped": True})
        pixel_mm = CARD_MM[0] / measures.card_px
        offset_mm = statistics.median(measures.blind_spot_px) * pixel_mm
        distance_mm = offset_mm / math.tan(math.radians(BLIND_SPOT_DEGREES))
        nearest, farthest = PLAUSIBLE_DISTANCE_MM
        if not nearest <= distance_mm <= farthest:
            return Verdict(measures.model_dump(), passed=False, done=attempt + 1 == TRIES)
        return Verdict(measures.model_dump() | {"distance_mm": round(distance_mm, 1)}, passed=True)

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        measures = _Measures(
            card_px=round(rng.uniform(300, 450)),
            blind_spot_px=[round(rng.uniform(500, 600)) for _ in range(PASSES)],
            screen_width=1920,
            screen_height=1080,
            pixel_ratio=1,
        )
        return {"measures": measures.model_dump()}


def screen_measured(kept: dict[str, Any]) -> list[float] | None:
    if "distance_mm" not in kept:
        return None
    return [kept["screen_width"], kept["screen_height"], kept["pixel_ratio"]]


def degrees(kept: dict[str, Any], length: float, pixel_ratio: float) -> float:
    """The angle of a length in CSS pixels, seen straight on. Zooming changes the pixel ratio."""
    millimetres = length * pixel_ratio / kept["pixel_ratio"] * CARD_MM[0] / kept["card_px"]
    return round(math.degrees(2 * math.atan(millimetres / 2 / kept["distance_mm"])), 3)
