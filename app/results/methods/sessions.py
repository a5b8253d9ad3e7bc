"""What each participant really did."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from app.records.tables.fixations import recordings
from app.records.tables.participation import assignments, responses, trials, was_imported
from app.trials.loaded import LoadedTrials


class Session(NamedTuple):
    assignment: int
    version_id: int
    imported: bool
    trials: int  # given, practice aside
    practice: int  # answered
    tracked: int  # trials with imported eye movements


def read_sessions(connection: Connection, loaded: LoadedTrials) -> list[Session]:
    """Of those who answered a trial that is no practice."""
    answers = func.count(responses.c.id)
    query = (
        select(
            assignments.c.id,
            assignments.c.version_id,
            was_imported(),
            func.count().filter(~trials.c.practice),
            answers.filter(trials.c.practice),
            func.count(recordings.c.trial_id),
        )
        .select_from(assignments.join(trials).outerjoin(responses).outerjoin(recordings))
        .where(loaded.plan.holds(loaded.mode))
        .group_by(assignments.c.id)
        .having(answers.filter(~trials.c.practice) > 0)
    )
    return [Session(*row) for row in connection.execute(query)]
