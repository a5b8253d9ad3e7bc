"""SVM-category and SVM-category-instances: a guess from the other objects' labels alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from flaplab.cards import ModelCard
from flaplab.errors import InputError
from flaplab.observers import Play, Trial, named_probabilities
from models.layouts.reading import Layouts, draw_chances
from models.training.loop import Updater, trainable

LOADER = f"{__name__}:load"
STEPS, BATCH = 2000, 1024
FLOOR_SHARPNESS = 50
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class CooccurrenceSvm:
    """It never looks at the picture, so it makes no clicks and has one guess for every budget."""

    categories: list[str]
    counts_instances: bool
    weights: Floats  # (guessed category, other category)
    biases: Floats

    def play(self, trials: Sequence[Trial]) -> list[Play]:
        return [self._guess(trial).at_every_step(trial.budget) for trial in trials]

    def _guess(self, trial: Trial) -> Play:
        others = {name.casefold(): count for name, count in trial.others.items()}
        counts = np.array([others.get(name.casefold(), 0) for name in self.categories], np.float32)
        scores = self.weights @ _features(counts, self.counts_instances) + self.biases
        # The squared hinge is least at a score of 2p − 1. A soft floor keeps low scores in order.
        chances = np.logaddexp(0, FLOOR_SHARPNESS * (scores.astype(float) + 1))
        probabilities = named_probabilities(self.categories, chances[None] / chances.sum())
        return Play((), [self.categories[scores.argmax()]], probabilities=probabilities)


def fit_svm(layouts: Layouts, *, counts_instances: bool) -> dict[str, Tensor]:
    """One against the rest, by the squared hinge, with every category drawn equally often.

    Gradient steps take seconds at COCO's size, where liblinear takes many minutes.
    """
    if len(np.unique(layouts.labels)) < 2:
        raise InputError("An SVM needs objects of at least two categories.")
    counts, categories = layouts.counts(), len(layouts.categories)
    chances = draw_chances(layouts.photographs, layouts.labels, evenness=1)
    svm = nn.Linear(categories, categories)
    for value in svm.parameters():
        nn.init.zeros_(value)
    update = Updater([(trainable(svm), 0.02)], trainable(svm))
    drawn = np.random.default_rng(0).choice(len(chances), (STEPS, BATCH), p=chances)
    for step, hidden in enumerate(drawn):
        others, labels = counts[layouts.photographs[hidden]], layouts.labels[hidden]
        others[np.arange(BATCH), labels] -= 1  # the hidden instance
        scores = svm(torch.from_numpy(_features(others, counts_instances)))
        sides = 2 * functional.one_hot(torch.from_numpy(labels), categories) - 1
        update((1 - sides * scores).relu().square().sum(1).mean(), step, STEPS)
    return {"weights": svm.weight, "biases": svm.bias}


def load(card: ModelCard, device: torch.device) -> CooccurrenceSvm:
    tensors = {key: value.float().numpy() for key, value in load_file(card.weights_path).items()}
    return CooccurrenceSvm(card.categories, card.config["counts_instances"], **tensors)


def _features(counts: Floats, counts_instances: bool) -> Floats:
    return counts if counts_instances else counts.clip(max=1)
