"""Reads what participants did: their assignments, answers and clicks."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, select

from app.database.pieces import pieces
from app.records.places import is_surplus
from app.records.plans import Plan
from app.records.tables.participation import assignments, current_status, responses, trials
from app.records.tables.studies import Mode, versions
from app.trials.arrow import ROWS_AT_ONCE, places_in
from app.trials.fetching import fetch

# What names a trial and its cell.
TRIAL = (
    trials.c.id.label("trial"),
    trials.c.assignment_id.label("assignment"),
    trials.c.stimulus_id,
    trials.c.condition,
)
DETAILS = cast(responses.c.details, Text).label("details")


def read_assignments(
    connection: Connection, plan: Plan, mode: Mode, *columns: ColumnElement
) -> pa.Table:
    query = select(
        assignments.c.id.label("assignment"),
        versions.c.number.label("version"),
        current_status().label("status"),
        assignments.c.excluded,
        is_surplus().label("surplus"),
        *columns,
    )
    query = query.select_from(assignments.join(versions)).where(plan.holds(mode))
    return fetch(connection, query.order_by(assignments.c.id))


class Group(NamedTuple):
    """Some assignments, with some thousand trials between them, so that memory stays flat."""

    assignment_ids: list[int]
    first_trial: int
    last_trial: int

    def holds(self, trial_id: ColumnElement[int]) -> ColumnElement[bool]:
        """For a table joined to `trials`. Without the range, Postgres reads it whole each time."""
        own = trials.c.assignment_id.in_(self.assignment_ids)
        return own & trial_id.between(self.first_trial, self.last_trial)


def groups_of(connection: Connection, assigned: pa.Table, plan: Plan) -> list[Group]:
    size, groups = max(1, ROWS_AT_ONCE // plan.design.trials), []
    # A sum, or the least id would be sought by reading the whole table in that order.
    span = select(func.min(trials.c.id + 0), func.max(trials.c.id + 0))
    for ids in pieces(assigned["assignment"].to_pylist(), size):
        first, last = connection.execute(span.where(trials.c.assignment_id.in_(ids))).one()
        if first is not None:
            groups.append(Group(ids, first, last))
    return groups


def read_for_trials(
    ids: np.ndarray, trial_id: ColumnElement[int], read: Callable[[ColumnElement[bool]], pa.Table]
) -> Iterator[pa.Table]:
    """The rows whose `trial` is among the ids, some thousand trials at a time."""
    for some in pieces(np.sort(ids).tolist()):
        # A long list is slower to send than a range that holds some other rows too.
        dense = some[-1] - some[0] < 3 * len(some)
        found = read(trial_id.between(some[0], some[-1]) if dense else trial_id.in_(some))
        if len(found := found.filter(places_in(found["trial"], some).is_valid())):
            yield found


def answered(group: Group, *columns: ColumnElement, practice: bool = False) -> Select:
    """Answered trials, in the order in which each participant met them."""
    query = select(*columns).select_from(trials.join(responses))
    query = query.where(group.holds(responses.c.trial_id), trials.c.practice == practice)
    return query.order_by(trials.c.assignment_id, trials.c.position)


def details_of(answers: pa.Table) -> list[dict[str, Any]]:
    """Parsed in one call, which is several times faster than one call a row."""
    return json.loads(f"[{','.join(answers['details'].to_pylist())}]")
