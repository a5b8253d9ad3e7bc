"""Stores the counts of assignments that are no longer active, and applies the exclusion rules.

A thread of the server does this, so it needs no worker and adds nothing to a save.
"""

from sqlalchemy import delete, insert, select

from app.database.connection import Database
from app.quality.exclusion import apply_rules
from app.quality.flags import add_events_and_checks, designs_of, judge_answers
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
