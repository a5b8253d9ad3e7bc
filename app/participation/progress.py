"""How far a participant has come, and their replies to screens."""

from collections import Counter
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, func, insert, select

from app.database.connection import Database
from app.database.schema import now
from app.participation.holding import first_hold
from app.participation.leaving import hand_back_of, lock_assignment
from app.participation.links import UNKNOWN_LINK
from app.participation.saving import change_assignment, stored_actions
from app.participation.schedules import Schedule
from app.participation.screens.calibration import CALIBRATION, screen_measured
from app.participation.screens.equipment import EQUIPMENT, describe_requirements
from app.participation.screens.interface import Screen
from app.participation.screens.sequence import first_locked_position
from app.records.tables.participation import (
    Status,
    answered_trials,
    assignments,
    screen_replies,
    trials,
)
from app.recruiting.interface import HandBack
from app.tasks.interface import Action
from app.web.markdown import render_markdown
from flaplab.errors import ConflictError, NotFoundError


class ScreenState(BaseModel):
    key: str
    kind: str
    attempt: int
    content: dict[str, Any]


class Ending(BaseModel):
    debriefing: str
    hand_back: HandBack
    show_results: bool


class Progress(BaseModel):
    """All that a browser needs to carry on. It never holds an earlier answer."""

    status: Status
    position: int  # of the first unanswered trial
    unlocked: int  # ask again on reaching this position
    actions: list[Action]  # already stored for that trial
    screen: ScreenState | None  # comes before that trial
    ending: Ending | None
    requirements: dict[str, Any] | None  # which the device and window must go on meeting
    calibrated_screen: list[float] | None  # its width, height and pixel ratio


_ANSWERED = answered_trials(func.count(), practice_too=True).where(
    trials.c.assignment_id == assignments.c.id
)
# One statement, so that it reads a consistent state. It gives a row for each screen reply.
_STATE = (
    select(
        *assignments.c["status", "unlocked"],
        _ANSWERED.scalar_subquery().label("position"),
        *screen_replies.c["screen", "done", "reply"],
    )
    .select_from(assignments.outerjoin(screen_replies))
    .where(assignments.c.id == bindparam("own"))
)
_KEEP_REPLY = insert(screen_replies)


class _AssignmentState:
    def __init__(self, connection: Connection, schedule: Schedule) -> None:
        rows = connection.execute(_STATE, {"own": schedule.assignment_id}).all()
        if not rows:
            raise NotFoundError(UNKNOWN_LINK)
        self.schedule = schedule
        self.status = Status(rows[0].status)
        self.position = rows[0].position
        self.may_have_actions = self.position < min(rows[0].unlocked, len(schedule.trials))
        self.attempts = Counter(row.screen for row in rows)
        self.kept = {row.screen: row.reply for row in rows if row.done}

    @property
    def screens_left(self) -> list[Screen]:
        return [screen for screen in self.schedule.screens if screen.key not in self.kept]

    @property
    def unlocked(self) -> int:
        return first_locked_position(self.screens_left, len(self.schedule.trials))

    @property
    def screen(self) -> Screen | None:
        due = self.status == Status.ACTIVE and self.unlocked <= self.position
        return self.screens_left[0] if due else None


def read_progress(database: Database, schedule: Schedule) -> Progress:
    with database.read() as connection:
        return _progress(connection, _AssignmentState(connection, schedule))


def reply_to_screen(
    database: Database, schedule: Schedule, *, key: str, attempt: int, reply: dict[str, Any]
) -> Progress:
    """A repeated try changes nothing."""
    with database.write() as connection:
        lock_assignment(connection, schedule.assignment_id)
        state = _AssignmentState(connection, schedule)
        if attempt < state.attempts[key]:
            return _progress(connection, state)
        screen = state.screen
        if screen is None or screen.key != key or attempt > state.attempts[key]:
            raise ConflictError("It is not this screen's turn")
        verdict = screen.judge(reply, attempt)
        connection.execute(
            _KEEP_REPLY,
            {
                "assignment_id": schedule.assignment_id,
                "screen": key,
                "attempt": attempt,
                "reply": verdict.kept,
                "passed": verdict.passed,
                "done": verdict.done,
            },
        )
        state.attempts[key] += 1
        if verdict.done:
            state.kept[key] = verdict.kept
        hold = schedule.idle_limit if state.position else first_hold(schedule.design)
        changes: dict[str, Any] = {"unlocked": state.unlocked, "expires_at": now() + hold}
        if verdict.ends_as or state.position == len(schedule.trials) < state.unlocked:
            state.status = verdict.ends_as or Status.COMPLETED
            changes |= {"status": state.status, "ended_at": now()}
        change_assignment(connection, schedule.assignment_id, changes)
        return _progress(connection, state)


def give_up_place(database: Database, assignment_id: int) -> None:
    """Reopen the place now instead of after the idle time. The data stays, and so does the link."""
    with database.write() as connection:
        change_assignment(connection, assignment_id, {"expires_at": now()})


def _progress(connection: Connection, state: _AssignmentState) -> Progress:
    schedule, screen, procedure = (
        state.schedule,
        state.screen,
        state.schedule.design.procedure,
    )
    actions, ending = [], None
    if state.status != Status.ACTIVE:
        completed = state.status == Status.COMPLETED
        ending = Ending(
            debriefing=render_markdown(procedure.debriefing) if completed else "",
            hand_back=hand_back_of(connection, schedule.design, schedule.assignment_id),
            show_results=completed and procedure.show_results,
        )
    elif state.may_have_actions:
        trial_id = schedule.trial_ids[state.position]
        actions = stored_actions(connection, [trial_id])[trial_id]
    return Progress(
        status=state.status,
        position=state.position,
        unlocked=state.unlocked,
        actions=actions,
        screen=ScreenState(
            key=screen.key,
            kind=screen.kind,
            attempt=state.attempts[screen.key],
            content=screen.describe(),
        )
        if screen
        else None,
        ending=ending,
        requirements=describe_requirements(procedure.requirements)
        if EQUIPMENT in state.kept
        else None,
        calibrated_screen=screen_measured(state.kept.get(CALIBRATION, {})),
    )
