"""Stores the counts of assignments that are no longer active, and applies the exclusion rules.

A thread of the server does this, so it needs no worker and adds nothing to a save.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select

from app.database.connection import Database
from app.database.pieces import pieces
from app.quality.exclusion import apply_rules
from app.quality.flags import Counts, add_events_and_checks, designs_of, judge_answers
from app.records.tables.participation import Status, assignments, current_status
from app.records.tables.quality import COUNTS, TALLY_HOLDS, tallies

PAUSE_SECONDS = 1.0
ASSIGNMENTS_AT_ONCE = 100

_STAMP = assignments.c["id", "status", "expires_at"]


def tally_next(database: Database) -> bool:
    """Returns whether more may be waiting."""
    waiting = (
        select(*_STAMP)
        .select_from(assignments.outerjoin(tallies, TALLY_HOLDS))
        .where(tallies.c.assignment_id.is_(None), current_status() != Status.ACTIVE)
        .limit(ASSIGNMENTS_AT_ONCE)
    )
    with database.snapshot() as connection:
        found = set(connection.execute(waiting))
        if not found:
            return False
        designs = designs_of(connection, [row.id for row in found])
        counts, flagged = judge_answers(connection, designs)
    with database.write() as connection:
        # Meanwhile some may have come back or withdrawn, and a late event may have arrived.
        locking = select(*_STAMP).where(assignments.c.id.in_(designs)).order_by(assignments.c.id)
        locked = connection.execute(locking.with_for_update(key_share=True))
        unchanged = {row.id: row for row in locked if row in found}
        add_events_and_checks(connection, unchanged, counts)
        connection.execute(delete(tallies).where(tallies.c.assignment_id.in_(unchanged)))
        rows = [
            {"assignment_id": id_, "status": status, "expires_at": expires_at}
            | {"flagged": flagged[id_]}
            | {name: counts[id_][name] for name in COUNTS}
            for id_, status, expires_at in unchanged.values()
        ]
        if rows:
            connection.execute(insert(tallies), rows)
        for id_, row in unchanged.items():
            if row.status == Status.COMPLETED:
                apply_rules(connection, id_, designs[id_].exclusion, counts[id_])
    return len(found) == ASSIGNMENTS_AT_ONCE


def tally_some(database: Database) -> float:
    """Returns the next pause. Even a backlog gets one, which lets saves have the write lock."""
    return PAUSE_SECONDS / 10 if tally_next(database) else PAUSE_SECONDS


READ_AT_ONCE = 500

_STORED = select(assignments.c.id).join_from(assignments, tallies, TALLY_HOLDS)


def read_counts(connection: Connection, ids: Sequence[int]) -> Counts:
    """From each assignment's tally, or else worked out afresh."""
    counts: Counts = defaultdict(Counter)
    for some in pieces(ids, READ_AT_ONCE):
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
    for some in pieces(ids, READ_AT_ONCE):
        stored = _STORED.add_columns(tallies.c.flagged).where(assignments.c.id.in_(some))
        flagged.update(dict(connection.execute(stored).all()))
        if missing := [id_ for id_ in some if id_ not in flagged]:
            flagged.update(judge_answers(connection, designs_of(connection, missing))[1])
    return {trial_id: flags for own in flagged.values() for trial_id, *flags in own}
