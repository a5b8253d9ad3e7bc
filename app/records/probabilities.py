"""A model's probabilities as they are stored: those of the guesses that are scored."""

from collections.abc import Collection, Sequence
from typing import Any

from flaplab.observers import Play


def probability_columns(play: Play, scored: Collection[int | None]) -> dict[str, Any]:
    """`scored` are numbers of clicks. The guesses' own stand apart, to be read without the rest."""
    if play.probabilities is None:
        return {"probabilities": None, "confidences": None}
    kept = [
        {name: float(f"{share:.4g}") for name, share in step.items()} if clicks in scored else {}
        for clicks, step in enumerate(play.probabilities)
    ]
    own = [step.get(guess or "") for step, guess in zip(kept, play.guesses, strict=True)]
    return {"probabilities": kept, "confidences": own}


def of_guesses(
    guesses: Sequence[str | None], confidences: Sequence[float | None] | None
) -> list[dict[str, float]] | None:
    """A play's probabilities, of nothing but each guess."""
    if confidences is None:
        return None
    pairs = zip(guesses, confidences, strict=True)
    return [{} if guess is None or share is None else {guess: share} for guess, share in pairs]
