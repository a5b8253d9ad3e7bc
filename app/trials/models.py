"""Reads what models did: their own plays, cut to each budget, and their replays."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from sqlalchemy import ColumnElement, Connection, Text, cast, select

from app.records.backlog import Player
from app.records.tables.participation import trials
from app.records.tables.worker import plays, replays
from app.trials.arrow import from_rows, integers
from app.trials.catalogue import Catalogue
from app.trials.fetching import fetch

_CONDITIONS = 2**20  # above any condition


def cells_of(table: pa.Table) -> pa.Array:
    """One number for each row's stimulus and condition."""
    return pa.array(integers(table["stimulus_id"]) * _CONDITIONS + integers(table["condition"]))


@dataclass(frozen=True)
class OwnPlays:
    """One row for each cell that a model has played, and where its clicks lie in `points`."""

    name: str
    answers: pa.Table
    starts: np.ndarray
    counts: np.ndarray
    points: pa.Table

    def clicks(self, places: np.ndarray) -> tuple[np.ndarray, pa.Table]:
        """The clicks of these rows of `answers`, and for each its place among `places`."""
        counts = self.counts[places]
        owner = np.arange(len(places)).repeat(counts)
        index = np.arange(len(owner)) - (counts.cumsum() - counts)[owner]
        points = self.points.take(self.starts[places][owner] + index)
        return owner, points.append_column("index", pa.array(index))


def read_own_plays(connection: Connection, catalogue: Catalogue) -> list[OwnPlays]:
    return [_own_plays(connection, catalogue, each) for each in catalogue.plan.players.values()]


def _own_plays(connection: Connection, catalogue: Catalogue, player: Player) -> OwnPlays:
    query = select(plays.c.stimulus_id, plays.c.clicks, plays.c.guesses)
    query = query.filter_by(plan_id=catalogue.plan.id, **player.key).order_by(plays.c.stimulus_id)
    rows, starts, counts = [], [], []
    points: list[list[int]] = []
    for stimulus_id, clicks, guesses in connection.execute(query):
        for budget in catalogue.plan.design.conditions:
            # In timed viewing, one run serves every exposure.
            steps = budget if catalogue.plan.has_clicks else len(guesses) - 1
            rows.append((stimulus_id, budget, guesses[steps]))
            starts.append(len(points))
            counts.append(min(steps, len(clicks)))
        points += clicks
    answers = from_rows(rows, ["stimulus_id", "condition", "answer"])
    return OwnPlays(
        player.model,
        catalogue.scored(answers, player.model, player),
        np.array(starts, int),
        np.array(counts, int),
        from_rows(points, ["x", "y"]),
    )


def read_replays(connection: Connection, player: Player, which: ColumnElement[bool]) -> pa.Table:
    """The last guess, as `answer`, in each replay that meets a condition."""
    query = (
        select(replays.c.trial_id.label("trial"), trials.c.stimulus_id)
        .add_columns(cast(replays.c.guesses, Text).label("guesses"))
        .select_from(trials.join(replays))
        .where(which, replays.c.model == player.model, replays.c.weights == player.pin.weights)
    )
    found = fetch(connection, query)
    lists = json.loads(f"[{','.join(found['guesses'].to_pylist())}]")
    last = pa.array([each[-1] for each in lists], pa.string())
    return found.drop_columns("guesses").append_column("answer", last)
