"""Stores what a browser noticed during a trial."""

from datetime import timedelta

from pydantic import Field
from sqlalchemy import delete, func, select

from app.database.connection import Database, upsert
from app.database.schema import now
from app.participation.leaving import lock_assignment
from app.participation.schedules import Schedule
from app.records.tables.participation import Status, trials
from app.records.tables.quality import EventKind, events, tallies
from app.tasks.interface import Milliseconds, Sent
from flaplab.errors import ConflictError

MOST_EVENTS_OF_A_KIND = 1000
# Events travel apart from answers, so after an outage the last answer can overtake them.
GRACE = timedelta(minutes=5)


class Event(Sent):
    kind: EventKind
    away_ms: Milliseconds | None = Field(None, description="How long the focus was lost")


def store_event(
    database: Database, schedule: Schedule, *, position: int, key: str, event: Event
) -> None:
    schedule.trial(position)
    with database.write() as connection:
        assignment = lock_assignment(connection, schedule.assignment_id)
        just_finished = (
            assignment.status == Status.COMPLETED and assignment.ended_at > now() - GRACE
        )
        if assignment.status != Status.ACTIVE and not just_finished:
            raise ConflictError("This assignment has ended")
        if position >= assignment.unlocked:
            raise ConflictError("It is not yet this trial's turn")
        stored = select(func.count()).select_from(events.join(trials))
        stored = stored.where(trials.c.assignment_id == assignment.id, events.c.kind == event.kind)
        if connection.execute(stored).scalar_one() >= MOST_EVENTS_OF_A_KIND:
            raise ConflictError(f"Only {MOST_EVENTS_OF_A_KIND:,} events of a kind are stored")
        row = upsert(connection, events).values(
            trial_id=schedule.trial_ids[position], key=key, **event.model_dump()
        )
        connection.execute(row.on_conflict_do_nothing())
        connection.execute(delete(tallies).filter_by(assignment_id=assignment.id))
