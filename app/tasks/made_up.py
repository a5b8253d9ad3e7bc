"""Answers and ratings for simulated participants."""

import random
from typing import Any

from app.tasks.interface import Trial
from app.tasks.stimulus import Stimulus
from flaplab.answers.text import normalise

WRONG_GUESSES = ("person", "chair", "car", "dog", "cup", "bottle", "table", "tree", "no idea")


def made_up_answer(stimulus: Stimulus, rng: random.Random, *, accuracy: float) -> str:
    """The category with the given chance, and otherwise something else."""
    if stimulus.category and rng.random() < accuracy:
        return stimulus.category
    guesses = [*stimulus.others, *WRONG_GUESSES]
    return rng.choice([guess for guess in guesses if guess != stimulus.category])


def made_up_rating(stimulus: Stimulus, category: str, rng: random.Random) -> dict[str, Any]:
    """Raters scatter round values that are drawn once for each scene and category."""
    scene = random.Random(f"{stimulus.picture} {category}")

    def near(low: float, high: float, spread: float) -> float:
        return min(high, max(low, rng.gauss(scene.uniform(low, high), spread)))

    likelihood = round(near(0, 1, 0.25), 2)
    width, height = near(0.05, 0.4, 0.08), near(0.05, 0.4, 0.08)
    x, y = near(0, 1, 0.2) * (1 - width), near(0.3, 1, 0.15) * (1 - height)
    box = {"x": x, "y": y, "width": width, "height": height}
    return {"category": category, "likelihood": likelihood, "box": box if likelihood else None}


def in_the_trials_form(trial: Trial, fields: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    """Whoever would not have typed the name guesses among the options, and is less sure."""
    knows, given = fields.get("answer") == trial.stimulus.category, dict(fields)
    if trial.offered:
        own = normalise(trial.stimulus.category or "")
        right = next(option for option in trial.offered if normalise(option) == own)
        given["answer"] = right if knows else rng.choice(trial.offered)
    if points := trial.response.confidence_points:
        step = round(rng.triangular(0, points - 1, (points - 1) * knows))
        given |= {"confidence": step / (points - 1), "confidence_rt_ms": rng.randrange(500, 2000)}
    return given
