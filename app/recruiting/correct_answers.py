"""Counts each finisher's correct answers, for bonuses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, select

from app.database.pieces import pieces
from app.design.study import Design
from app.records.tables.participation import answered_trials, assignments, responses, trials
from app.records.tables.studies import versions
from app.trials.scoring.scorer import Scorer, load_scorer

FINISHERS_AT_ONCE = 100

# A finisher's answers never change, and any change of the accepted names makes a new scorer.
_counted: WeakKeyDictionary[Scorer, dict[int, int]] = WeakKeyDictionary()


def correct_answers(
    connection: Connection, design: Design, finishers: Sequence[int]
) -> Counter[int]:
    """By assignment. Practice does not count."""
    if not (finishers and design.task_type.has_target):
        return Counter()
    by_plan = defaultdict(list)
    plan_of = select(versions.c.plan_id, assignments.c.id).join(assignments)
    for some in pieces(finishers):
        for plan_id, finisher in connection.execute(plan_of.where(assignments.c.id.in_(some))):
            by_plan[plan_id].append(finisher)
    counts: Counter[int] = Counter()
    for plan_id, own in by_plan.items():
        counts.update(_count(connection, load_scorer(connection, plan_id), own))
    return counts


def _count(connection: Connection, scorer: Scorer, finishers: list[int]) -> dict[int, int]:
    counted = _counted.setdefault(scorer, {})
    for some in pieces([id_ for id_ in finishers if id_ not in counted], FINISHERS_AT_ONCE):
        counts = dict.fromkeys(some, 0)
        query = answered_trials(trials.c.assignment_id, trials.c.stimulus_id, responses.c.answer)
        answers = connection.execute(query.where(trials.c.assignment_id.in_(counts))).all()
        scores = scorer.scores(connection, ((id_, text) for _, id_, text in answers))
        for whose, stimulus_id, text in answers:
            counts[whose] += scores[stimulus_id, text].correct
        counted |= counts
    return {id_: counted[id_] for id_ in finishers}
