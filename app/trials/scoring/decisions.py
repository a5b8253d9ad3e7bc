"""Admins' verdicts on answers, and how well admins agree."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import combinations
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from app.database.pieces import pieces
from app.records.tables.participation import answered_trials, responses, trials
from app.records.tables.scoring import Verdict, decisions
from app.records.tables.stimuli import stimuli
from app.records.tables.worker import plays, replays
from flaplab.answers import Agreement, cohens_kappa, normalise
from flaplab.errors import InputError


class Decision(NamedTuple):
    stimulus_id: int
    answer: str
    verdict: Verdict
    actor: str
    category: str

    @property
    def item(self) -> tuple[int, str]:
        return self.stimulus_id, self.answer


def decide(
    connection: Connection, *, actor: str, stimulus_id: int, answer: str, verdict: Verdict
) -> None:
    if not (key := normalise(answer)):
        raise InputError("An empty answer is always wrong")
    connection.execute(
        insert(decisions).values(stimulus_id=stimulus_id, answer=key, verdict=verdict, actor=actor)
    )


def forget_decisions(connection: Connection, given: Collection[tuple[int, str]]) -> None:
    """Deletes the decisions on these deleted answers, unless another answer still needs them."""
    asked: dict[str, set[int]] = defaultdict(set)
    for stimulus_id, text in given:
        asked[normalise(text)].add(stimulus_id)
    found = select(*decisions.c["stimulus_id", "answer", "verdict"]).where(
        decisions.c.answer.in_(asked)
    )
    # Locked, or two people who leave at once would each see the other's answer remain.
    found = found.order_by(decisions.c.id).with_for_update()
    covered: dict[tuple[int, str], set[int]] = defaultdict(set)
    for stimulus_id, word, verdict in connection.execute(found).all():
        whole = verdict == Verdict.CATEGORY
        covered[stimulus_id, word] |= (
            _same_category(connection, stimulus_id) if whole else {stimulus_id}
        )
    theirs = {item: ids for item, ids in covered.items() if ids & asked[item[1]]}
    remaining = _stimuli_by_word(connection, set().union(*theirs.values()))
    for (stimulus_id, word), ids in theirs.items():
        if not ids & remaining[word]:
            connection.execute(delete(decisions).filter_by(stimulus_id=stimulus_id, answer=word))


def _same_category(connection: Connection, stimulus_id: int) -> set[int]:
    own = normalise(connection.scalar(select(stimuli.c.category).filter_by(id=stimulus_id)) or "")
    known = connection.scalars(select(stimuli.c.category).distinct())
    spellings = [category for category in known if category and normalise(category) == own]
    return set(connection.scalars(select(stimuli.c.id).where(stimuli.c.category.in_(spellings))))


def _stimuli_by_word(connection: Connection, stimulus_ids: set[int]) -> dict[str, set[int]]:
    """For each word, those of the stimuli to which a person or a model has given it."""
    found = defaultdict(set)
    for some in pieces(sorted(stimulus_ids)):
        these = trials.c.stimulus_id.in_(some)
        typed = answered_trials(trials.c.stimulus_id, responses.c.answer, practice_too=True)
        for stimulus_id, text in connection.execute(typed.where(these).distinct()):
            found[normalise(text)].add(stimulus_id)
        played = select(plays.c.stimulus_id, plays.c.guesses).where(plays.c.stimulus_id.in_(some))
        replayed = select(trials.c.stimulus_id, replays.c.guesses).join(replays).where(these)
        for guessed in played, replayed:
            for stimulus_id, guesses in connection.execute(guessed):
                for guess in filter(None, guesses):
                    found[normalise(guess)].add(stimulus_id)
    return found


def latest_decisions(connection: Connection) -> list[Decision]:
    """Each admin's latest verdict on each answer, oldest first."""
    columns = decisions.c.stimulus_id, decisions.c.answer, decisions.c.verdict, decisions.c.actor
    query = select(*columns, stimuli.c.category).join(stimuli).order_by(decisions.c.id)
    latest: dict[tuple[int, str, str], Decision] = {}
    for stimulus_id, answer, verdict, actor, category in connection.execute(query):
        latest.pop(key := (stimulus_id, answer, actor), None)
        if verdict != Verdict.UNDO:
            latest[key] = Decision(stimulus_id, answer, Verdict(verdict), actor, category)
    return list(latest.values())


def in_force(latest: Iterable[Decision]) -> list[Decision]:
    """Where admins differ on an item, the later decision holds."""
    return list({decision.item: decision for decision in latest}.values())


def agreements(latest: Iterable[Decision]) -> dict[tuple[str, str], Agreement]:
    """For each pair who have judged the same items: on accepting against rejecting."""
    accepts: dict[str, dict[tuple[int, str], bool]] = defaultdict(dict)
    for decision in latest:
        accepts[decision.actor][decision.item] = decision.verdict != Verdict.REJECT
    pairs = {
        (a, b): cohens_kappa(accepts[a], accepts[b]) for a, b in combinations(sorted(accepts), 2)
    }
    return {pair: agreement for pair, agreement in pairs.items() if agreement.items}
