"""Naming: say what an outlined object is. The words become accepted names in a linked study."""

import random
from collections.abc import Sequence
from typing import Any

from app.tasks.factors import Condition
from app.tasks.interface import Action, FrameSource, Task, Trial, TrialDesign
from app.tasks.made_up import made_up_answer
from app.tasks.sections import Section

INSTRUCTIONS = """\
In each picture, one object has a **yellow box** round it.

**Type what that object is**, as you would name it to a friend: one thing, in a word or two.

If several things are in the box, name the one that fills it best.
"""


class NamingOptions(Section):
    """Nothing to set: every target is shown in the same way."""


class Naming(Task):
    name = "naming"
    title = "Name the object"
    Options = NamingOptions
    shows_target = True

    def instructions(self, design: TrialDesign) -> str:
        return INSTRUCTIONS

    def methods(self, design: TrialDesign, conditions: Sequence[Condition]) -> str:
        return "The object was outlined in the sharp picture, and participants typed its name."

    def describe(self, trial: Trial) -> dict[str, Any]:
        return {"target": trial.flap}

    def picture(self, trial: Trial, frames: FrameSource) -> bytes:
        return frames.lifted_png(trial.stimulus, trial.viewing)

    def simulate(self, trial: Trial, rng: random.Random) -> tuple[list[Action], dict[str, Any]]:
        return [], {
            "answer": made_up_answer(trial.stimulus, rng, accuracy=0.9),
            "rt_ms": round(rng.uniform(1500, 4000)),
        }


task = Naming()
