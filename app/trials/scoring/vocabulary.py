"""Whether a model that chooses among fixed categories has any right answer for a stimulus."""

from functools import lru_cache

from app.tasks.stimulus import Stimulus
from app.trials.scoring.scorer import Scorer
from flaplab.answers import match, normalise
from flaplab.cards import ModelCard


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
