"""Naming: say what an outlined object is. The words become accepted names in a linked study."""

import random
from collections.abc import Sequence
from typing import Any

from app.languages.words import phrase
from app.tasks.answering import how_to_answer
from app.tasks.factors import Condition
from app.tasks.interface import WHOLE_PICTURE_QUALITY, Action, FrameSource, Task, Trial, TrialDesign
from app.tasks.made_up import made_up_answer
from app.tasks.sections import Section


class NamingOptions(Section):
    """Nothing to set: every target is shown in the same way."""


class Naming(Task):
    name = "naming"
    title = phrase("naming_title")
    Options = NamingOptions
    shows_target = True
    defaults = {"viewing": {"quality": WHOLE_PICTURE_QUALITY}}  # noqa: RUF012

    def instructions(self, design: TrialDesign) -> str:
        return design.say("naming_instructions", how=how_to_answer(design, "naming"))

    def methods(self, design: TrialDesign, conditions: Sequence[Condition]) -> str:
        return "The object was outlined in the sharp picture, and participants named it."

    def describe(self, trial: Trial) -> dict[str, Any]:
        return {"target": trial.flap}

    def picture(self, trial: Trial, frames: FrameSource) -> bytes:
        return frames.lifted_webp(trial.stimulus, trial.viewing)

    def simulate(self, trial: Trial, rng: random.Random) -> tuple[list[Action], dict[str, Any]]:
        return [], {
            "answer": made_up_answer(trial.stimulus, rng, accuracy=0.9),
            "rt_ms": round(rng.uniform(1500, 4000)),
        }


task = Naming()
