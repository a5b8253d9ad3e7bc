"""Stores actions and responses: each once, in order, and many in one transaction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from app.database.bulk import insert_rows
from app.database.connection import Database
from app.database.schema import now
from app.participation.links import UNKNOWN_LINK
from app.participation.schedules import Schedule
from app.records.tables.participation import Status, actions, assignments, responses
from app.tasks.answering import check_form, offer_fields
from app.tasks.interface import Action, Response
from flaplab.errors import ConflictError, InputError, NotFoundError

# The share of the idle time after which a save renews its place. Always would double the writes.
RENEW_AFTER = 0.05
COMMON_FIELDS = set(Response.model_fields)

_LOCK_ASSIGNMENTS = (
    select(assignments.c.id, assignments.c.status, assignments.c.unlocked, assignments.c.expires_at)
    .where(assignments.c.id.in_(bindparam("ids", expanding=True)))
    .order_by(assignments.c.id)
    .with_for_update(key_share=True)
)
_STORED_ACTIONS = (
    select(actions.c.trial_id, actions.c.x, actions.c.y, actions.c.time_ms)
    .where(actions.c.trial_id.in_(bindparam("ids", expanding=True)))
    .order_by(actions.c.trial_id, actions.c.index)
)
_ANSWERED = select(responses.c.trial_id).where(
    responses.c.trial_id.in_(bindparam("ids", expanding=True))
)
_CHANGE = update(assignments).where(assignments.c.id == bindparam("own"))


@dataclass(frozen=True, slots=True)
class Save:
    schedule: Schedule
    position: int
    sent: Action | Response
    index: int = 0  # of an action within its trial

    @property
    def trial_id(self) -> int:
        return self.schedule.trial_ids[self.position]


class Saved(NamedTuple):
    repeat: bool  # the key was already taken, and what was sent is not stored
    action: Action | None = None  # the action that is stored under the key


def save_all(database: Database, saves: Sequence[Save]) -> list[Saved | Exception]:
    outcomes: list[Saved | Exception] = []
    with database.write() as connection:
        batch = _Batch(connection, saves)
        for save in saves:
            try:
                outcomes.append(batch.add(save))
            except InputError as refusal:
                outcomes.append(refusal)
        batch.write(connection)
    return outcomes


def change_assignment(connection: Connection, assignment_id: int, values: dict[str, Any]) -> None:
    connection.execute(_CHANGE, {"own": assignment_id, **values})


def stored_actions(connection: Connection, trial_ids: list[int]) -> dict[int, list[Action]]:
    found = defaultdict(list)
    for trial_id, x, y, time_ms in connection.execute(_STORED_ACTIONS, {"ids": trial_ids}):
        found[trial_id].append(Action(x=x, y=y, time_ms=time_ms))
    return found


class _Batch:
    """The stored state of a batch's trials, and the rows that the batch will add."""

    def __init__(self, connection: Connection, saves: Sequence[Save]) -> None:
        assignment_ids = list({save.schedule.assignment_id for save in saves})
        locked = connection.execute(_LOCK_ASSIGNMENTS, {"ids": assignment_ids})
        self.assignments = {row.id: row for row in locked}
        trial_ids = [save.trial_id for save in saves]
        previous = [save.schedule.trial_ids[save.position - 1] for save in saves if save.position]
        self.answered = set(connection.scalars(_ANSWERED, {"ids": trial_ids + previous}))
        self.actions = stored_actions(connection, trial_ids)
        self.moment = now()
        self.new_actions: list[dict[str, Any]] = []
        self.new_responses: list[dict[str, Any]] = []
        self.changes: dict[int, dict[str, Any]] = defaultdict(dict)

    def add(self, save: Save) -> Saved:
        schedule = save.schedule
        if (assignment := self.assignments.get(schedule.assignment_id)) is None:
            raise NotFoundError(UNKNOWN_LINK)  # its study has been deleted
        if isinstance(save.sent, Action):
            saved = self._add_action(save, save.sent)
        else:
            saved = self._add_response(save, save.sent)
        if assignment.expires_at < self.moment + schedule.idle_limit * (1 - RENEW_AFTER):
            self.changes[assignment.id]["expires_at"] = self.moment + schedule.idle_limit
        return saved

    def _add_action(self, save: Save, action: Action) -> Saved:
        trial, task = save.schedule.trials[save.position], save.schedule.design.task_type
        earlier = self.actions[save.trial_id]
        # Checked before repeats, so that a token does not give away an answered trial's clicks.
        if save.trial_id in self.answered:
            raise ConflictError("This trial has been answered")
        if save.index < len(earlier):
            return Saved(repeat=True, action=earlier[save.index])
        self._check_turn(save)
        if save.index >= task.actions_needed(trial):
            raise ConflictError("This trial has no more clicks")
        if save.index > len(earlier):
            raise ConflictError("An earlier click is missing")
        task.check_action(trial, action, earlier)
        earlier.append(action)
        self.new_actions.append(
            {
                **vars(action),
                "trial_id": save.trial_id,
                "index": save.index,
                "stored_at": self.moment,
            }
        )
        return Saved(repeat=False, action=action)

    def _add_response(self, save: Save, response: Response) -> Saved:
        schedule = save.schedule
        trial, task = schedule.trials[save.position], schedule.design.task_type
        if save.trial_id in self.answered:
            return Saved(repeat=True)
        self._check_turn(save)
        if len(self.actions[save.trial_id]) < task.actions_needed(trial):
            raise ConflictError("All clicks come before the answer")
        check_form(trial, response)
        task.check_response(trial, response)
        self.answered.add(save.trial_id)
        fields = response.model_dump(mode="json") | offer_fields(trial.offered, trial.condition)
        common = {name: fields.pop(name) for name in COMMON_FIELDS}
        self.new_responses.append(
            {**common, "details": fields, "trial_id": save.trial_id, "stored_at": self.moment}
        )
        is_last = save.position == len(schedule.trials) - 1
        if is_last and self.assignments[schedule.assignment_id].unlocked > len(schedule.trials):
            self.changes[schedule.assignment_id] |= {"status": Status.COMPLETED, "ended_at": now()}
        return Saved(repeat=False)

    def _check_turn(self, save: Save) -> None:
        assignment = self.assignments[save.schedule.assignment_id]
        if assignment.status != Status.ACTIVE:
            raise ConflictError("This assignment has ended")
        skipped = save.position and save.schedule.trial_ids[save.position - 1] not in self.answered
        if skipped or save.position >= assignment.unlocked:
            raise ConflictError("It is not yet this trial's turn")

    def write(self, connection: Connection) -> None:
        insert_rows(connection, actions, self.new_actions)
        insert_rows(connection, responses, self.new_responses)
        for assignment_id, values in self.changes.items():
            change_assignment(connection, assignment_id, values)
