"""Assignments' counts and flags as they are now: from their tallies, or else worked out afresh."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, select

from app.database.pieces import pieces
from app.quality.flags import Counts, add_events_and_checks, designs_of, judge_answers
from app.records.tables.participation import assignments
from app.records.tables.quality import COUNTS, TALLY_HOLDS, tallies

ASSIGNMENTS_AT_ONCE = 500

_STORED = select(assignments.c.id).join_from(assignments, tallies, TALLY_HOLDS)


def read_counts(connection: Connection, ids: Sequence[int]) -> Counts:
    counts: Counts = defaultdict(Counter)
    for some in pieces(ids, ASSIGNMENTS_AT_ONCE):
        stored = _STORED.add_columns(*tallies.c[COUNTS]).where(assignments.c.id.in_(some))
        for id_, *values in connection.execute(stored).all():
            counts[id_].update(dict(zip(COUNTS, values, strict=True)))
        if missing := [id_ for id_ in some if id_ not in counts]:
            counts |= judge_answers(connection, designs_of(connection, missing))[0]
            add_events_and_checks(connection, missing, counts)
    return counts


def read_flagged(connection: Connection, ids: Sequence[int]) -> dict[int, list[int]]:
    """Fast, repeated and empty, by the id of each trial that is any of them."""
    flagged: dict[int, list[list[int]]] = {}
    for some in pieces(ids, ASSIGNMENTS_AT_ONCE):
        stored = _STORED.add_columns(tallies.c.flagged).where(assignments.c.id.in_(some))
        flagged.update(dict(connection.execute(stored).all()))
        if missing := [id_ for id_ in some if id_ not in flagged]:
            flagged.update(judge_answers(connection, designs_of(connection, missing))[1])
    return {trial_id: flags for own in flagged.values() for trial_id, *flags in own}
