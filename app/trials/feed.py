"""One plan's scored trials in one mode, held in memory and topped up with what is new."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import ColumnElement, Connection, Row, func, select

from app.records.plans import Plan, people_name
from app.records.progress import assignment_counts, count_answers
from app.records.tables.participation import assignments, responses, trials
from app.records.tables.quality import exclusions
from app.records.tables.studies import Mode
from app.records.tables.worker import plays, replays
from app.settings import Settings
from app.trials import arrow
from app.trials.catalogue import Catalogue
from app.trials.columns import COLUMNS, named
from app.trials.fetching import fetch
from app.trials.models import OwnPlays, read_own_plays, read_replays
from app.trials.people import TRIAL, groups_of, read_assignments, read_for_trials
from app.trials.points import points_query
from app.trials.scoring.scorer import load_scorer
from app.trials.sheets import Column
from flaplab.analysis.sample import ONE_CONDITION

# The share of time that the slow checks may take: for missed answers and new scores.
CHECK_SHARE = 0.05
CLICK_COLUMNS = ("trial", "observer", "stimulus", "index", "x", "y")
_ANALYSED = COLUMNS | {"interrupted": Column("interrupted", "flag", "")}
_HELD = arrow.schema_of(
    [
        Column("stimulus_id", "integer", ""),
        Column("condition", "integer", ""),
        *named(
            "trial assignment observer answer correct exact answer_category trained_on cannot_name"
        ),
        _ANALYSED["interrupted"],
    ]
)
_POINTS = arrow.schema_of(named("trial index x y"))


class Feed:
    def __init__(self, connection: Connection, settings: Settings, plan: Plan, mode: Mode) -> None:
        self.plan, self.mode, self._settings = plan, mode, settings
        self.revision = 0  # grows whenever the trials change
        self.counts: list[Any] = []
        self._next_check = 0.0
        self._start(connection)

    def _start(self, connection: Connection) -> None:
        self.catalogue = Catalogue(connection, self._settings, self.plan)
        self.people = _HELD.empty_table()
        self.replayed = dict.fromkeys(self.plan.replayers, self.people)
        self.own_plays: list[OwnPlays] = []
        self._points, self._pointed = _POINTS.empty_table(), 0
        self._last_response: int | None = None
        self._seen: dict[str, Any] = {}
        self._rewrites = self._count_changes(connection).rewrites
        self.refresh(connection, check=False)

    def refresh(self, connection: Connection, *, check: bool | None = None) -> None:
        """`connection` must hold a snapshot. By default the slow checks are made now and then."""
        changes = self._count_changes(connection)
        if changes.rewrites != self._rewrites:
            return self._start(connection)
        self.counts = assignment_counts(connection, self.plan, self.mode)
        if moved := self._changed("assignments", (self.counts, changes.exclusions)):
            self._assigned = read_assignments(connection, self.plan, self.mode)
            self.revision += 1
        self._add_answers(connection)
        self._add_plays(connection)
        self._add_replays(connection)
        began = time.monotonic()
        if check or (check is None and (moved or began >= self._next_check)):
            missed = count_answers(connection, self.plan, self.mode) != len(self.people)
            scorer = load_scorer(connection, self.plan.id)
            self._next_check = began + (time.monotonic() - began) / CHECK_SHARE
            if missed or scorer.revision != self.catalogue.scorer.revision:
                self._start(connection)

    def _changed(self, what: str, state: Any) -> bool:
        before, self._seen[what] = self._seen.get(what), state
        return state != before

    def _add_answers(self, connection: Connection) -> None:
        """Postgres can commit a lower id later; the count of answers then finds the gap."""
        newest = connection.scalar(select(func.max(responses.c.id))) or 0
        query = select(*TRIAL, responses.c.answer).where(~trials.c.practice)
        query = query.select_from(responses.join(trials).join(assignments))
        if "interrupted" in self.plan.design.task_type.Response.model_fields:
            flag = responses.c.details["interrupted"].as_boolean()
            query = query.add_columns(flag.label("interrupted"))
        parts: list[ColumnElement[bool]] = []
        if self._last_response is None:
            groups = groups_of(connection, self._assigned, self.plan)
            parts += (group.holds(responses.c.trial_id) for group in groups)
        elif newest > self._last_response:
            new = select(responses.c.trial_id).where(responses.c.id > self._last_response)
            parts.append(trials.c.id.in_(new) & _among(self.plan, self.mode))
        self._last_response = newest
        for part in parts:
            answers = fetch(connection, query.where(part))
            if len(answers):
                scored = self.catalogue.scored(answers, people_name(self.mode))
                self.people = self._grown(self.people, scored)

    def _add_plays(self, connection: Connection) -> None:
        count = select(func.count()).select_from(plays).filter_by(plan_id=self.plan.id)
        if self._changed("plays", connection.scalar(count)):
            self.own_plays = read_own_plays(connection, self.catalogue)
            self.revision += 1

    def _add_replays(self, connection: Connection) -> None:
        behind = [name for name, done in self.replayed.items() if len(done) < len(self.people)]
        stamp = select(func.count(), func.sum(replays.c.trial_id))  # as many may have gone as came
        if not behind or not self._changed("replays", connection.execute(stamp).one()):
            return
        for name in behind:
            waiting = np.setdiff1d(self.people["trial"], self.replayed[name]["trial"], True)
            player = self.plan.replayers[name]
            whose = self.people.select(["trial", "assignment", "condition"])
            read = partial(read_replays, connection, player)
            for found in read_for_trials(waiting, replays.c.trial_id, read):
                scored = self.catalogue.scored(arrow.joined(found, whose, "trial"), name, player)
                self.replayed[name] = self._grown(self.replayed[name], scored)

    def _count_changes(self, connection: Connection) -> Row:
        """Over the whole study, since an import can move an assignment to another plan."""
        own = (assignments.c.study_id == self.plan.versions[0].study_id) & (
            assignments.c.mode == self.mode
        )
        rewrites = select(func.coalesce(func.sum(assignments.c.rewrites), 0)).where(own)
        decided = select(func.count()).select_from(exclusions.join(assignments)).where(own)
        return connection.execute(
            select(rewrites.label("rewrites"), decided.label("exclusions"))
        ).one()

    def _grown(self, held: pa.Table, more: pa.Table) -> pa.Table:
        self.revision += 1
        table = pa.concat_tables([held, arrow.conform(more, _HELD)])
        return table.combine_chunks() if table["trial"].num_chunks > 50 else table

    def _answers(self) -> pa.Table:
        own = [arrow.conform(each.answers, _HELD) for each in self.own_plays]
        return pa.concat_tables([self.people, *self.replayed.values(), *own])

    def trials(self, columns: Sequence[str], stimulus_id: int | None = None) -> pd.DataFrame:
        """As in trials.csv, but a model that plays by itself has one row a cell."""
        return self._frame(_of_stimulus(self._answers(), stimulus_id), columns)

    def clicks(self, connection: Connection, stimulus_id: int | None = None) -> pd.DataFrame:
        """As in clicks.csv, but a model's clicks are given once a cell."""
        people = _of_stimulus(self.people, stimulus_id)
        # Clicks never change once a trial is answered. Fixations can be imported at any time.
        if stimulus_id is None and self.plan.has_clicks:
            more = self._read_points(connection, people[self._pointed :])
            self._points, self._pointed = pa.concat_tables([self._points, more]), len(people)
            points = self._points
        else:
            points = self._read_points(connection, people)
        cell = ["observer", "stimulus_id", "condition"]
        parts = [arrow.joined(points, people.select(["trial", *cell]), "trial")]
        for own in self.own_plays:
            owner, points = own.clicks(np.arange(len(own.answers)))
            parts.append(arrow.beside(points, own.answers.select(cell).take(owner)))
        return self._frame(_of_stimulus(arrow.stacked(parts), stimulus_id), CLICK_COLUMNS)

    def _read_points(self, connection: Connection, answers: pa.Table) -> pa.Table:
        parts = [_POINTS.empty_table()]
        if (query := points_query(self.plan)) is not None:
            query = query.with_only_columns(*(query.selected_columns[n] for n in _POINTS.names))
            found = read_for_trials(
                answers["trial"].to_numpy(),
                query.selected_columns.trial,
                lambda which: fetch(connection, query.where(which)),
            )
            parts += (arrow.conform(each, _POINTS) for each in found)
        return pa.concat_tables(parts)

    def _frame(self, rows: pa.Table, names: Sequence[str]) -> pd.DataFrame:
        for lookup, key in (self.catalogue.table, "stimulus_id"), (self._assigned, "assignment"):
            if wanted := [name for name in lookup.column_names if name in names and name != key]:
                rows = arrow.joined(rows, lookup.select([key, *wanted]), key)
        columns = [Column("condition", "integer", ""), *(_ANALYSED[name] for name in names)]
        frame = arrow.conform(rows, arrow.schema_of(columns)).to_pandas()
        return frame.rename(columns={"condition": self.condition})

    @property
    def condition(self) -> str:
        return self.plan.condition or ONE_CONDITION


def _of_stimulus(rows: pa.Table, stimulus_id: int | None) -> pa.Table:
    return rows if stimulus_id is None else rows.filter(pc.field("stimulus_id") == stimulus_id)


def _among(plan: Plan, mode: Mode) -> ColumnElement[bool]:
    """`Plan.holds`, written so that SQLite starts from the few new answers."""
    ids = [version.id for version in plan.versions]
    return (assignments.c.version_id + 0).in_(ids) & (assignments.c.mode == mode)
