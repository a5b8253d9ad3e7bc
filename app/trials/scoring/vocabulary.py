"""Why a model may not be compared with people on a stimulus."""

from functools import lru_cache
from typing import NamedTuple

from app.tasks.stimulus import Stimulus
from app.trials.scoring.scorer import Scorer
from flaplab.answers import match, normalise
from flaplab.cards import ModelCard


class LeftOut(NamedTuple):
    """None is not known."""

    trained_on: bool | None
    cannot_name: bool | None


def left_out(scorer: Scorer, card: ModelCard | None, stimulus: Stimulus) -> LeftOut:
    if card is None:
        return LeftOut(None, None)
    seen = card.was_trained_on(stimulus.coco_id, stimulus.phash) if card.trained_on.known else None
    return LeftOut(seen, cannot_name(scorer, card, stimulus))


def cannot_name(scorer: Scorer, card: ModelCard, stimulus: Stimulus) -> bool:
    """A model whose card lists no categories may say anything."""
    if not card.categories or stimulus.category in card.categories:
        return False
    names = scorer.name_list(stimulus)
    return not _any_is_right(tuple(card.categories), names.accepted, names.rejected, scorer.matcher)


@lru_cache(maxsize=1 << 13)
def _any_is_right(
    answers: tuple[str, ...], accepted: tuple[str, ...], rejected: tuple[str, ...], matcher: int
) -> bool:
    return any(
        match(answer, accepted, matcher).correct
        for answer in answers
        if normalise(answer) not in rejected
    )
