"""The rows of trials and clicks: each participant's trial, then the models' on the same one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from app.records.plans import Plan, people_name
from app.records.tables.participation import assignments, responses, trials
from app.records.tables.worker import replays
from app.tasks.interface import Response
from app.trials import arrow
from app.trials.catalogue import Catalogue
from app.trials.columns import response_columns
from app.trials.fetching import fetch
from app.trials.models import OwnPlays, cells_of, read_own_plays, read_replays
from app.trials.people import (
    DETAILS,
    TRIAL,
    Group,
    answered,
    details_of,
    groups_of,
    read_assignments,
)
from app.trials.points import points_query
from app.trials.sheets import Extra, Scope

Read = TypeVar("Read")

_SHARED = ["trial", "assignment", "position", "stimulus_id", "condition"]


class PlanRows:
    """One plan's part of an export."""

    def __init__(self, scope: Scope, plan: Plan) -> None:
        self.scope, self.plan, self.connection = scope, plan, scope.connection
        self.catalogue = Catalogue(scope.connection, scope.settings, plan)
        self.assigned = read_assignments(scope.connection, plan, scope.mode)
        self.groups = groups_of(scope.connection, self.assigned, plan)
        self.people = people_name(scope.mode)

    def trials(self, extras: Sequence[Extra], reader: Executor) -> Iterator[pa.Table]:
        own_plays, replayers = self._own_plays, self.plan.replayers

        def read(group: Group) -> tuple[pa.Table, list[pa.Table]]:
            which = group.holds(replays.c.trial_id)
            replayed = [read_replays(self.connection, each, which) for each in replayers.values()]
            return self._answers(group, extras, practice=False), replayed

        for people, replayed in _read_ahead(reader, read, self.groups):
            people = self.catalogue.scored(people, self.people)
            shared, order = people.select(_SHARED), np.arange(len(people))
            parts, orders = [people], [order]
            sides = [
                (own.answers, arrow.places_in(cells_of(people), cells_of(own.answers)))
                for own in own_plays
            ]
            for (name, player), theirs in zip(replayers.items(), replayed, strict=True):
                theirs = self.catalogue.scored(theirs, name, player)
                sides.append((theirs, arrow.places_in(people["trial"], theirs["trial"])))
            for answers, places in sides:
                played = pc.is_valid(places)
                parts.append(arrow.beside(shared.filter(played), answers.take(places.drop_null())))
                orders.append(order[np.asarray(played)])
            yield self.described(_interleaved(parts, orders))
        for own in own_plays:
            for places in self._unanswered(own):
                yield self.described(own.answers.take(places))

    def practice(self) -> Iterator[pa.Table]:
        for group in self.groups:
            answers = self._answers(group, [], practice=True)
            yield self.described(self.catalogue.scored(answers, self.people))

    def clicks(self, reader: Executor) -> Iterator[pa.Table]:
        if (query := points_query(self.plan)) is None:
            return
        own_plays = self._own_plays

        def read(group: Group) -> tuple[pa.Table, pa.Table]:
            people = fetch(self.connection, answered(group, *TRIAL, DETAILS))
            own = query.where(group.holds(query.selected_columns.trial))
            return people, fetch(self.connection, own)

        for people, points in _read_ahead(reader, read, self.groups):
            places = arrow.places_in(points["trial"], people["trial"])
            points, owner = points.filter(pc.is_valid(places)), np.asarray(places.drop_null())
            delays = _reveal_delays(people, owner, arrow.integers(points["index"]))
            points = points.append_column("reveal_ms", delays)
            people = people.drop_columns("details")
            parts = [arrow.labelled(arrow.beside(points, people.take(owner)), observer=self.people)]
            orders = [owner]
            for own in own_plays:
                places = arrow.places_in(cells_of(people), cells_of(own.answers))
                among, points = own.clicks(np.asarray(places.drop_null()))
                owner = np.flatnonzero(pc.is_valid(places))[among]
                parts.append(
                    arrow.labelled(arrow.beside(points, people.take(owner)), observer=own.name)
                )
                orders.append(owner)
            indexes = [arrow.integers(part["index"]) for part in parts]
            yield self._named(_interleaved(parts, orders, indexes))
        for own in own_plays:
            for places in self._unanswered(own):
                among, points = own.clicks(places)
                yield self._named(arrow.beside(points, own.answers.take(places[among])))

    def described(self, rows: pa.Table) -> pa.Table:
        """With all that is known of the rows' stimuli and assignments."""
        if "assignment" in rows.column_names:
            rows = arrow.joined(rows, self.assigned, "assignment")
        rows = arrow.joined(rows, self.catalogue.table, "stimulus_id")
        return self._named(rows)

    def _named(self, rows: pa.Table) -> pa.Table:
        names = self.catalogue.table.select(["stimulus_id", "stimulus"])
        rows = arrow.joined(rows, names, "stimulus_id")
        if self.plan.condition:
            rows = rows.rename_columns({"condition": self.plan.condition})
        scope = self.scope
        return arrow.labelled(
            rows, study=scope.study.name, mode=scope.mode.value, plan=self.plan.number
        )

    def _answers(self, group: Group, extras: Sequence[Extra], *, practice: bool) -> pa.Table:
        columns = [*TRIAL, trials.c.position, responses.c.stored_at.label("answered_at")]
        columns += [responses.c[name] for name in Response.model_fields]
        own = [
            column.name
            for column in response_columns(self.plan.design.task_type.Response)
            if column.name not in Response.model_fields
        ]
        query = answered(group, *columns, *([DETAILS] if own else []), practice=practice)
        answers = fetch(self.connection, query)
        if own:
            cells = [[details.get(name) for name in own] for details in details_of(answers)]
            answers = arrow.beside(answers.drop_columns("details"), arrow.from_rows(cells, own))
        return arrow.with_extras(answers, "trial", extras)

    @cached_property
    def _own_plays(self) -> list[OwnPlays]:
        return read_own_plays(self.connection, self.catalogue)

    def _unanswered(self, own: OwnPlays) -> Iterator[np.ndarray]:
        """The places in `own.answers` of the cells that no participant has answered."""
        places = np.flatnonzero(~np.isin(cells_of(own.answers), self._answered_cells))
        for start in range(0, len(places), arrow.ROWS_AT_ONCE):
            yield places[start : start + arrow.ROWS_AT_ONCE]

    @cached_property
    def _answered_cells(self) -> pa.Array:
        query = (
            select(trials.c.stimulus_id, trials.c.condition)
            .select_from(assignments.join(trials).join(responses))
            .where(self.plan.holds(self.scope.mode), ~trials.c.practice)
        )
        return cells_of(fetch(self.connection, query.distinct()))


def _read_ahead(
    reader: Executor, read: Callable[[Group], Read], groups: list[Group]
) -> Iterator[Read]:
    """The next group is read while this one is written. Meanwhile the connection is in use."""
    coming = [reader.submit(read, group) for group in groups[:1]]
    for group in groups[1:]:
        coming.append(reader.submit(read, group))
        yield coming.pop(0).result()
    yield from (last.result() for last in coming)


def _interleaved(
    parts: list[pa.Table], trials: list[np.ndarray], within: list[np.ndarray] | None = None
) -> pa.Table:
    """The parts' rows by trial, then by part, then by `within`."""
    part = np.arange(len(parts)).repeat([len(each) for each in parts])
    keys = [*([np.concatenate(within)] if within else []), part, np.concatenate(trials)]
    return arrow.stacked(parts).take(np.lexsort(keys))


def _reveal_delays(answers: pa.Table, owner: np.ndarray, index: np.ndarray) -> pa.Array:
    """Each click's entry in its answer's list. A browser may have sent too few."""
    delays = arrow.json_column(answers["details"], "reveal_ms", pa.list_(pa.float64()))
    offsets = delays.offsets.to_numpy()
    places = offsets[owner] + index
    return delays.values.take(pa.array(places, mask=places >= offsets[owner + 1]))
