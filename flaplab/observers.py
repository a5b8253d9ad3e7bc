"""The interface through which a model plays lift-the-flap trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from flaplab.errors import InputError
from flaplab.geometry import Point
from flaplab.rendering import Scene


@dataclass(frozen=True)
class Trial:
    """What a model is given. Trials of one stimulus share one `Scene` object."""

    scene: Scene
    budget: int
    # Somebody else's clicks to replay, `budget` of them; None lets the model choose.
    clicks: Sequence[Point] | None = None
    seed: int = 0
    # Counts of the other annotated objects, by category. Only co-occurrence baselines read it.
    others: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Play:
    """A model's run through a trial. Its first steps are its run at a smaller budget."""

    clicks: Sequence[Point]  # `budget` of them, or none for a model that does not click
    guesses: Sequence[str]  # a category after 0, 1, ... `budget` clicks
    # (budget, rows, columns) over the whole frame: the map before each click.
    attention: NDArray[np.float32] | None = None

    @property
    def answer(self) -> str:
        """The guess that is scored."""
        return self.guesses[-1]

    def up_to(self, budget: int | None) -> "Play":
        """The play at a smaller budget. With None, all of it."""
        if budget is None:
            return self
        attention = None if self.attention is None else self.attention[:budget]
        return Play(self.clicks[:budget], self.guesses[: budget + 1], attention)


class Observer(Protocol):
    def play(self, trials: Sequence[Trial]) -> list[Play]:
        """One `Play` for each trial, in order."""


def checked_plays(name: str, observer: Observer, trials: Sequence[Trial]) -> list[Play]:
    """A lab's model may break the interface, and no such play must be stored or scored."""
    plays = list(observer.play(trials))
    if len(plays) != len(trials):
        raise InputError(f"The model {name} gave {len(plays)} plays for {len(trials)} trials.")
    for trial, play in zip(trials, plays, strict=True):
        if fault := _fault(trial, play):
            raise InputError(f"In a trial of {trial.budget} clicks, the model {name} {fault}.")
    return plays


def _fault(trial: Trial, play: Play) -> str | None:
    if isinstance(play.guesses, str) or not all(isinstance(each, str) for each in play.guesses):
        return "gave guesses that are not a list of category names"
    if len(play.guesses) != trial.budget + 1:
        return f"gave {len(play.guesses)} guesses, not one before any click and one after each"
    if len(play.clicks) > trial.budget:
        return f"made {len(play.clicks)}"
    width, height = trial.scene.size
    for x, y in play.clicks if trial.clicks is None else ():
        if not (0 <= x < width and 0 <= y < height):
            return f"clicked at {x},{y}, outside the {width}x{height} frame"
    maps = play.attention
    if maps is not None and (np.ndim(maps) != 3 or len(maps) != trial.budget):
        return f"gave attention of shape {np.shape(maps)}, not (clicks, rows, columns)"
    return None
