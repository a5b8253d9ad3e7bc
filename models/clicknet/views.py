"""What a ClickNet learns from: frames after some drawn clicks, or whole trials."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from flaplab.annotations.boxes import Target
from flaplab.observers import Trial
from flaplab.rendering import Pixels, Scene
from models.playing.click_sources import anywhere, beside_flap, draw_clicks
from models.training.examples import Answer, Variations

BUDGET_SHARES = (0, 1 / 8, 1 / 8, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 1, 1, 1)  # of a trial's clicks
CLICK_PATTERNS = {"spread": 0.65, "randprior": 0.15, "random": 0.15, "sharp": 0.05}
SPREAD = 1.2  # radii between clicks


class View(NamedTuple):
    """One example, or a batch of them."""

    seen: Tensor  # (height, width, 3) bytes, or the features that were cached for them
    flap: Tensor  # in fractions of the frame
    answer: Answer


class Views(Dataset[View]):
    """`drawn` pairs each target with the number of its variation."""

    def __init__(
        self, drawn: Sequence[tuple[Target, int]], variations: Variations, clicks: int
    ) -> None:
        self.drawn, self.variations, self.clicks = drawn, variations, clicks

    def __len__(self) -> int:
        return len(self.drawn)

    def __getitem__(self, index: int) -> View:
        target, number = self.drawn[index]
        rng = self.variations.rng(target, number)
        scene, answer = self.variations.trial(target, rng)
        flap = torch.tensor(scene.flap) / torch.tensor(scene.size * 2)
        return View(torch.from_numpy(self._clicked(scene, rng)), flap, answer)

    def _clicked(self, scene: Scene, rng: np.random.Generator) -> Pixels:
        pattern = rng.choice(list(CLICK_PATTERNS), p=list(CLICK_PATTERNS.values()))
        if pattern == "sharp":
            return scene.sharp
        budget = int(np.ceil(rng.choice(BUDGET_SHARES) * self.clicks))
        viewing = scene.viewing
        if pattern == "spread":  # round the flap with little overlap, as the network will click
            viewing = viewing.model_copy(update={"click_spacing": SPREAD * viewing.radius})
        propose = anywhere if pattern == "random" else beside_flap
        spaced = Scene(scene.sharp, scene.flap, viewing)
        return scene.view(draw_clicks(spaced, budget, int(rng.integers(2**32)), propose))


class WholeTrials(Dataset[tuple[Trial, Answer]]):
    """Trials in which the network chooses the clicks."""

    def __init__(
        self, drawn: Sequence[tuple[Target, int]], variations: Variations, clicks: int
    ) -> None:
        self.drawn, self.variations, self.clicks = drawn, variations, clicks

    def __getitem__(self, index: int) -> tuple[Trial, Answer]:
        target, number = self.drawn[index]
        scene, answer = self.variations.trial(target, self.variations.rng(target, number))
        return Trial(scene, self.clicks), answer

    @staticmethod
    def collate(examples: list[tuple[Trial, Answer]]) -> tuple[list[Trial], Answer]:
        return [trial for trial, _ in examples], default_collate([each for _, each in examples])


def draw_balanced(targets: Sequence[Target], most: int, rng: np.random.Generator) -> list[Target]:
    """Up to `most` targets of each category, from as many photographs as possible."""
    met: Counter[object] = Counter()
    by_category = defaultdict(list)
    for index in rng.permutation(len(targets)):
        target = targets[index]
        met[target.path, target.category] += 1
        by_category[target.category].append((met[target.path, target.category], target))
    ranked = (sorted(pairs, key=lambda pair: pair[0]) for pairs in by_category.values())
    return [target for pairs in ranked for _, target in pairs[:most]]
