"""Counts each finisher's correct answers, for bonuses."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, select

from app.database.pieces import pieces
from app.participation.tables import responses, trials
from app.scoring.scorer import Scorer, load_scorer
from app.stimuli.records import Stimulus
from app.studies.design import Design
from app.studies.records import stimuli_by_id

FINISHERS_AT_ONCE = 100

# A finisher's answers never change, and any change of the accepted names makes a new scorer.
_counted: WeakKeyDictionary[Scorer, dict[int, int]] = WeakKeyDictionary()


def correct_answers(
    connection: Connection, design: Design, finishers: Sequence[int]
) -> Counter[int]:
    """By assignment. Practice does not count."""
    if not (finishers and design.rules.has_target):
        return Counter()
    scorer = load_scorer(connection, design)
    counted = _counted.setdefault(scorer, {})
    stimuli: dict[int, Stimulus] = {}

    @cache
    def is_correct(stimulus_id: int, answer: str) -> bool:
        return scorer.score(stimuli[stimulus_id], answer).correct

    new = [id_ for id_ in finishers if id_ not in counted]
    for some in pieces(new, FINISHERS_AT_ONCE):
        counts = dict.fromkeys(some, 0)
        answers = connection.execute(
            select(trials.c.assignment_id, trials.c.stimulus_id, responses.c.answer)
            .join(responses)
            .where(trials.c.assignment_id.in_(counts), ~trials.c.practice)
        ).all()
        unread = {stimulus_id for _, stimulus_id, _ in answers} - stimuli.keys()
        stimuli |= stimuli_by_id(connection, list(unread))
        for whose, stimulus_id, answer in answers:
            counts[whose] += is_correct(stimulus_id, answer)
        counted |= counts
    return Counter({id_: counted[id_] for id_ in finishers})
