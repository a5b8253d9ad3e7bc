"""Batches of trials to learn from, rendered as they are needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from flaplab.annotations.boxes import Target
from flaplab.observers import Trial
from models.click_sources import SharpScene, anywhere, beside_flap, draw_clicks
from models.clicknet.encoders import Encoder
from models.clicknet.episode import Episode, Looks
from models.clicknet.heads import HEADS
from models.examples import mirrored, scene_of
from models.training.recipe import Recipe

SHARP_SHARE = 0.15  # of the feed-forward network's views


class Lessons(Protocol):
    def batches(self, batches: Sequence[Sequence[Target]], seed: int) -> Iterator[Looks]: ...


@dataclass(frozen=True)
class LiveLessons:
    """The network plays each trial with its own clicks, as in the paper."""

    recipe: Recipe
    encoder: Encoder
    device: torch.device
    workers: int

    def batches(self, batches: Sequence[Sequence[Target]], seed: int) -> Iterator[Looks]:
        make = partial(_trials, self.recipe, seed)
        for trials in prefetched(make, batches, self.workers):
            yield Episode(trials, self.encoder, self.device)


@dataclass(frozen=True)
class _Made(Dataset):
    make: Any
    batches: Sequence[Sequence[Target]]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> Any:
        return self.make(index, self.batches[index])


def prefetched(make: Any, batches: Sequence[Sequence[Target]], workers: int) -> DataLoader:
    """`make(number, batch)` for each batch in order, ahead of time if there are workers."""
    return DataLoader(_Made(make, batches), batch_size=None, num_workers=workers)


def _trials(recipe: Recipe, seed: int, number: int, targets: Sequence[Target]) -> list[Trial]:
    rng = np.random.default_rng([seed, number])
    trials = []
    for target in targets:
        scene = scene_of(target, recipe.viewing)
        if rng.random() < 0.5:
            scene = mirrored(scene)
        if HEADS[recipe.network].attends:
            trials.append(Trial(scene, recipe.clicks))
            continue
        # With no clicks and no memory, one view is a whole lesson.
        view = scene.sharp
        if rng.random() > SHARP_SHARE:
            budget, click_seed = rng.integers([recipe.clicks + 1, 2**32]).tolist()
            propose = anywhere if rng.random() < 0.5 else beside_flap
            view = scene.view(draw_clicks(scene, budget, click_seed, propose))
        trials.append(Trial(SharpScene(view, scene.flap, scene.viewing), 0))
    return trials
