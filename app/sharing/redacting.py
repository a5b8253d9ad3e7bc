"""Removes from a pack what would name a person, belong to another study or reach a service."""

import re
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select

from app.records.tables.participation import assignments
from app.records.tables.recruiting import identities
from app.records.tables.scoring import Verdict
from app.trials.scoring.plan_names import PlanNames
from app.trials.scoring.scorer import Answer, Scorer
from flaplab.answers import match
from flaplab.cards import ModelCard

REMOVED = "[removed]"
# An id such as "12" or "banana" cannot be told from an answer.
_LIKE_AN_ID = re.compile(r"(?=.*\d).{6,}")
_WORDS = re.compile(r"[\w-]{6,}"), re.compile(r"\w{6,}")


class Redactor:
    """Finds a study's recruiter ids, tokens and completion codes in what people typed."""

    def __init__(self, connection: Connection, study_id: int) -> None:
        self._secrets: set[str] = set()
        query = select(*assignments.c["token", "completion_code"])
        query = query.add_columns(*identities.c["external_id", "details"]).outerjoin(identities)
        for token, code, external_id, details in connection.execute(
            query.where(assignments.c.study_id == study_id)
        ):
            ids = filter(_LIKE_AN_ID.match, map(str, [external_id, *(details or {}).values()]))
            self._secrets.update(each.casefold() for each in (token, code, *ids))

    def redacted(self, value: Any) -> Any:
        """Text, or JSON with text anywhere in it."""
        if isinstance(value, dict):
            return {key: self.redacted(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self.redacted(part) for part in value]
        for words in _WORDS if isinstance(value, str) else ():
            value = words.sub(self._replacement, value)
        return value

    def _replacement(self, word: re.Match[str]) -> str:
        return REMOVED if word[0].casefold() in self._secrets else word[0]


def own_names(scorer: Scorer, given: Collection[Answer]) -> PlanNames:
    """Without the words from review that were not `given` here and can change no score.

    A lab's studies share their review, so those words may be other studies' answers.
    """
    names, matcher = scorer.names.model_copy(deep=True), scorer.matcher
    for id_, target in names.targets.items():
        accepted = [word for word, said in target.decided.items() if said != Verdict.REJECT]
        offered = *names.categories[target.category].accepted, *target.named, *accepted
        target.decided = {
            word: said
            for word, said in target.decided.items()
            if (id_, word) in given or word in accepted or match(word, offered, matcher).correct
        }
    for category in names.categories.keys() - {each.category for each in names.targets.values()}:
        names.categories[category].reviewed = []
    return names


def description_only(card: ModelCard) -> ModelCard:
    """It still says what the model was, but names no code, file or key."""
    chat = card.chat and card.chat.model_copy(update={"key_env": None})
    return card.model_copy(
        update={"loader": "flaplab:not_installed", "config": {}, "weights": None, "chat": chat}
    )
