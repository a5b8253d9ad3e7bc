"""Sources of clicks. Each wraps any observer that can follow clicks it did not choose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from flaplab.cards import ClickSource
from flaplab.geometry import Point
from flaplab.observers import Observer, Play, Trial
from flaplab.rendering import Pixels, Scene

# Offers a place to click, given how many offers the spacing rule has refused.
Proposal = Callable[[Scene, np.random.Generator, int], Point]
MOST_REFUSALS = 1000


def anywhere(scene: Scene, rng: np.random.Generator, refusals: int) -> Point:
    width, height = scene.size
    return Point(int(rng.integers(width)), int(rng.integers(height)))


def beside_flap(scene: Scene, rng: np.random.Generator, refusals: int) -> Point:
    """RandPrior: uniform along the flap's outline, which moves outward when it is full."""
    margin = refusals // 4
    left, top = scene.flap.left - 1 - margin, scene.flap.top - 1 - margin
    right, bottom = scene.flap.right + margin, scene.flap.bottom + margin
    along = int(rng.integers(right - left + bottom - top))
    if along < right - left:
        x, y = left + along, int(rng.choice([top, bottom]))
    else:
        x, y = int(rng.choice([left, right])), top + along - (right - left)
    width, height = scene.size
    return Point(min(max(x, 0), width - 1), min(max(y, 0), height - 1))


def draw_clicks(scene: Scene, budget: int, seed: int, propose: Proposal) -> list[Point]:
    """Seeded clicks that keep their distance. A smaller budget gives the first of them."""
    rng = np.random.default_rng([seed % 2**64, *scene.flap])
    clicks: list[Point] = []
    while len(clicks) < budget:
        clicks.append(draw_click(scene, clicks, rng, propose))
    return clicks


def draw_click(
    scene: Scene, earlier: Sequence[Point], rng: np.random.Generator, propose: Proposal
) -> Point:
    refused = []
    for refusals in range(MOST_REFUSALS):
        click = propose(scene, rng, refusals)
        if scene.viewing.allows(click, earlier):
            return click
        refused.append(click)
    # The frame has no room left.
    return max(refused, key=lambda click: min(math.dist(click, other) for other in earlier))


@dataclass(frozen=True)
class DrawnClicks:
    """Draws the clicks of every trial that brings none."""

    observer: Observer
    propose: Proposal

    def play(self, trials: Sequence[Trial]) -> list[Play]:
        return self.observer.play([self._with_clicks(trial) for trial in trials])

    def _with_clicks(self, trial: Trial) -> Trial:
        if trial.clicks is not None:
            return trial
        clicks = draw_clicks(trial.scene, trial.budget, trial.seed, self.propose)
        return replace(trial, clicks=clicks)


class SharpScene(Scene):
    """A scene without its blur. The flap stays."""

    @classmethod
    def of(cls, scene: Scene) -> "SharpScene":
        return cls(scene.sharp, scene.flap, scene.viewing, scene.hidden)

    @cached_property
    def blurred(self) -> Pixels:
        return self.sharp


@dataclass(frozen=True)
class NoClicks:
    """One look at the blurred or the sharp frame answers for every budget."""

    observer: Observer
    sharp: bool

    def play(self, trials: Sequence[Trial]) -> list[Play]:
        shown = {
            scene: SharpScene.of(scene) if self.sharp else scene
            for scene in {trial.scene for trial in trials}
        }
        looks = self.observer.play(
            [replace(trial, scene=shown[trial.scene], budget=0, clicks=()) for trial in trials]
        )
        return [look.at_every_step(trial.budget) for trial, look in zip(trials, looks, strict=True)]


def with_click_source(observer: Observer, source: ClickSource) -> Observer:
    match source:
        case "own" | "humanclick":  # people's clicks arrive in the trials
            return observer
        case "random":
            return DrawnClicks(observer, anywhere)
        case "randprior":
            return DrawnClicks(observer, beside_flap)
        case "blur" | "fullres":
            return NoClicks(observer, sharp=source == "fullres")
