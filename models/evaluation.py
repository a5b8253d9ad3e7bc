"""A model's accuracy and speed on annotated photographs."""

import time
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from flaplab.boxes import Target
from flaplab.cards import ModelCard
from flaplab.errors import InputError
from flaplab.geometry import Viewing
from flaplab.observers import Observer, Trial, checked_plays
from models.examples import hash_pictures, scene_of
from models.progress import tracked
from models.registry import choose_device, load_observer

BUDGETS = (1, 2, 4, 8)
TRIALS_AT_ONCE = 32


class Evaluation(BaseModel):
    model: str
    weights_sha256: str
    device: str
    trials: int
    categories: int
    left_out_as_trained_on: int
    unknown_categories: list[str]  # not among the model's answers, so they score 0
    seconds_per_trial: float  # whole 8-click trials, from the picture file to the last guess
    accuracy: dict[int, float]  # mean per-category top-1, by clicks
    standard_error: dict[int, float]  # across photographs

    def lines(self) -> list[str]:
        lines = [f"{self.model}: {self.trials:,} trials in {self.categories} categories"]
        if unknown := self.unknown_categories:
            names = ", ".join(unknown[:5]) + (", ..." if len(unknown) > 5 else "")
            lines.append(f"It cannot name {len(unknown):,} of them, which score 0: {names}")
        if self.left_out_as_trained_on:
            lines.append(f"Left out {self.left_out_as_trained_on:,} on pictures it was trained on")
        lines.append("Clicks  Mean per-category top-1 (standard error)")
        for clicks, accuracy in self.accuracy.items():
            lines.append(f"{clicks:6}  {accuracy:.1%} ({self.standard_error[clicks]:.1%})")
        return [*lines, f"{self.seconds_per_trial:.3f} s a trial on {self.device}"]


def evaluate(
    card: ModelCard,
    targets: Sequence[Target],
    *,
    viewing: Viewing | None = None,
    device: str | None = None,
    seed: int = 0,
    include_trained: bool = False,
    hashes: dict[Path, str] | None = None,
) -> Evaluation:
    """`hashes`, from `hash_pictures`, saves reading the pictures again for each model."""
    if not card.plays_alone:
        network = card.name.removesuffix("-humanclick")
        raise InputError(
            f"{card.name} needs people's clicks, which only a study gives it. "
            f"To evaluate it on drawn clicks, name {network}-randprior or {network}-random."
        )
    hashes = hashes or hash_pictures(target.path for target in targets)
    readable = [target for target in targets if target.path in hashes]
    unseen = [
        target
        for target in readable
        if include_trained or not card.was_trained_on(target.coco_id, hashes[target.path])
    ]
    if not readable:
        raise InputError("None of the pictures can be read.")
    if not unseen:
        raise InputError(
            f"{card.name} was trained on all of these pictures, so its accuracy on them would "
            "mislead. --include-trained evaluates it all the same."
        )
    asked = sorted({target.category for target in unseen})
    known = {category.casefold() for category in card.categories}
    observer = load_observer(card, device)
    started = time.perf_counter()
    answers = _play(card.name, observer, unseen, viewing or Viewing(), seed)
    correct = np.array(list(tracked(answers, f"Playing {card.name}", len(unseen))))
    seconds = time.perf_counter() - started
    scores = {budget: category_mean(unseen, correct[:, budget]) for budget in BUDGETS}
    return Evaluation(
        model=card.name,
        weights_sha256=card.weights_sha256,
        device=str(choose_device(device)),
        trials=len(unseen),
        categories=len(asked),
        unknown_categories=[name for name in asked if name.casefold() not in known],
        left_out_as_trained_on=len(readable) - len(unseen),
        seconds_per_trial=seconds / len(unseen),
        accuracy={budget: mean for budget, (mean, _) in scores.items()},
        standard_error={budget: error for budget, (_, error) in scores.items()},
    )


def category_mean(targets: Sequence[Target], correct: np.ndarray) -> tuple[float, float]:
    """The mean of the categories' accuracies, and its error with each photograph as one draw."""
    _, category = np.unique([target.category for target in targets], return_inverse=True)
    _, photograph = np.unique([target.image_id for target in targets], return_inverse=True)
    counts = np.bincount(category)
    means = np.bincount(category, correct) / counts
    scale = len(counts) * np.sqrt(counts * np.maximum(counts - 1, 1))
    centres = np.where(counts > 1, means, means.mean())  # a lone target always equals its own mean
    influence = np.bincount(photograph, (correct - centres[category]) / scale[category])
    return float(means.mean()), float(np.linalg.norm(influence))


def _play(
    name: str, observer: Observer, targets: Sequence[Target], viewing: Viewing, seed: int
) -> Iterator[list[bool]]:
    """Whether each target's guess is right after 0 to 8 clicks."""

    def trial_of(target: Target) -> Trial:
        own_seed = zlib.crc32(f"{seed} {target.id}".encode())
        scene = scene_of(target, viewing)
        return Trial(scene, max(BUDGETS), seed=own_seed, others=target.others)

    with ThreadPoolExecutor(4) as pool:
        coming = pool.map(trial_of, targets[:TRIALS_AT_ONCE])
        for start in range(0, len(targets), TRIALS_AT_ONCE):
            end = start + TRIALS_AT_ONCE
            trials, coming = list(coming), pool.map(trial_of, targets[end : end + TRIALS_AT_ONCE])
            plays = checked_plays(name, observer, trials)
            for target, play in zip(targets[start:end], plays, strict=True):
                yield [guess.casefold() == target.category.casefold() for guess in play.guesses]
