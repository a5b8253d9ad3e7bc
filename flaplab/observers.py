"""The interface through which a model plays trials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flaplab.choices import choose
from flaplab.errors import InputError
from flaplab.geometry import Box, Point
from flaplab.rendering import Scene

Asked = Literal["click", "name", "rating"]
# A click is disallowed outside the frame, or too near an earlier one.
Outcome = Literal["answered", "refused", "unreadable", "disallowed"]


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
    # The names to choose among, in the order shown. With none, the answer is free.
    options: Sequence[str] = ()
    # The smaller budgets whose guesses are scored too.
    scored: Collection[int] = ()
    # What participants read, as Markdown.
    instructions: str = ""
    # Those of the whole set, for a model that has no categories of its own.
    categories: Sequence[str] = ()
    # In the expectation task, the absent categories. Its scene is sharp and has no flap.
    to_rate: Sequence[str] = ()

    def scores(self, clicks: int) -> bool:
        """Whether a guess is needed after so many clicks."""
        return not self.to_rate and (clicks == self.budget or clicks in self.scored)


class Rating(NamedTuple):
    category: str
    likelihood: float  # from 0 to 1
    box: Box | None  # in fractions of the frame


class Reply(NamedTuple):
    """A question that was put to a model in words, and what it said."""

    asked: Asked
    clicks: int  # made before the question
    prompt: str
    text: str
    outcome: Outcome
    served_by: str = ""  # what an endpoint said that it ran


@dataclass(frozen=True)
class Play:
    """A model's run through a trial. Its first steps are its run at a smaller budget."""

    clicks: Sequence[Point]  # `budget` of them, or none for a model that does not click
    # A name after 0, 1, ... `budget` clicks. One that is not scored may be None.
    guesses: Sequence[str | None]
    # (budget, rows, columns) over the whole frame: the map before each click.
    attention: NDArray[np.float32] | None = None
    # For each guess, the probability of each name that the model knows; empty where it has none.
    probabilities: Sequence[Mapping[str, float]] | None = None
    replies: Sequence[Reply] = field(default=(), kw_only=True)
    ratings: Sequence[Rating] = field(default=(), kw_only=True)

    @property
    def answer(self) -> str:
        """The guess that is scored."""
        return self.guesses[-1] or ""

    @property
    def outcome(self) -> Outcome | None:
        """Of the reply that gave the answer, if a reply did."""
        names = (reply for reply in reversed(self.replies) if reply.asked == "name")
        return next((reply.outcome for reply in names), None)

    @property
    def confidence(self) -> float | None:
        """The probability that the model gives to its answer."""
        return self.probabilities[-1].get(self.answer) if self.probabilities else None

    def at_every_step(self, budget: int) -> "Play":
        """One look without clicks, whose guess stands at every budget."""
        steps = budget + 1
        probabilities = self.probabilities and [self.probabilities[-1]] * steps
        guesses = [self.answer] * steps
        return replace(
            self, clicks=(), guesses=guesses, attention=None, probabilities=probabilities
        )

    def up_to(self, budget: int | None) -> "Play":
        """The play at a smaller budget. With None, all of it."""
        if budget is None:
            return self
        attention = None if self.attention is None else self.attention[:budget]
        probabilities = self.probabilities and self.probabilities[: budget + 1]
        return replace(
            self,
            clicks=self.clicks[:budget],
            guesses=self.guesses[: budget + 1],
            attention=attention,
            probabilities=probabilities,
            replies=tuple(
                each for each in self.replies if each.clicks + (each.asked == "click") <= budget
            ),
        )


def named_probabilities(names: Sequence[str], rows: ArrayLike) -> list[dict[str, float]]:
    """For `Play.probabilities`, from one row for each guess and one column for each name."""
    return [dict(zip(names, row, strict=True)) for row in np.asarray(rows).tolist()]


class Observer(Protocol):
    def play(self, trials: Sequence[Trial]) -> list[Play]:
        """One `Play` for each trial, in order."""


def checked_plays(name: str, observer: Observer, trials: Sequence[Trial]) -> list[Play]:
    """A lab's model may break the interface, and no such play must be stored or scored.

    Where a trial has options, the guesses and probabilities that come back are among those.
    """
    plays = list(observer.play(trials))
    if len(plays) != len(trials):
        raise InputError(f"The model {name} gave {len(plays)} plays for {len(trials)} trials.")
    for trial, play in zip(trials, plays, strict=True):
        if fault := _fault(trial, play):
            raise InputError(f"In a trial of {trial.budget} clicks, the model {name} {fault}.")
    return list(map(_among_options, trials, plays))


def _among_options(trial: Trial, play: Play) -> Play:
    if not trial.options:
        return play
    steps = zip(play.guesses, play.probabilities or [{}] * len(play.guesses), strict=True)
    chosen = [choose(trial.options, guess, each) if guess else (guess, {}) for guess, each in steps]
    guesses, probabilities = zip(*chosen, strict=True)
    return replace(play, guesses=guesses, probabilities=play.probabilities and probabilities)


def _fault(trial: Trial, play: Play) -> str | None:
    given = [guess for guess in play.guesses if guess is not None]
    if isinstance(play.guesses, str) or not all(isinstance(each, str) for each in given):
        return "gave guesses that are not a list of category names"
    if len(play.guesses) != trial.budget + 1:
        return f"gave {len(play.guesses)} guesses, not one before any click and one after each"
    if (steps := play.probabilities) is not None:
        if len(steps) != len(play.guesses) or not all(isinstance(each, Mapping) for each in steps):
            return "gave probabilities that are not one mapping of names for each guess"
        for each in steps:
            if not (min(each.values(), default=0) >= 0 and sum(each.values()) <= 1.01):
                return "gave probabilities below 0, or with a sum above 1"
    for clicks, guess in enumerate(play.guesses):
        if guess is None and trial.scores(clicks):
            return f"gave no guess after {clicks}, where one is scored"
    for category, likelihood, box in play.ratings:
        if category not in trial.to_rate or not all(
            0 <= n <= 1 for n in (likelihood, *(box or ()))
        ):
            return f"rated {category!r} unasked, or with a number that is not from 0 to 1"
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
