"""Stimuli one by one: accuracy, click maps, answers and replays. Run in the background."""

from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure
from sqlalchemy import Connection, select

from app.database.connection import Database
from app.records.attention import unpack_attention
from app.records.frames import FrameCache
from app.records.plans import Source
from app.records.tables.participation import trials
from app.records.tables.worker import plays
from app.results.filters import Filters
from app.results.findings import COLUMNS, chosen_stimuli, findings_of, selection_of
from app.trials.feed import Feed
from app.trials.feeds import current_feed
from app.trials.scoring.vocabulary import cannot_name
from app.trials.titles import model_titles, titles_of
from app.trials.walkthrough import Walkthroughs, trials_query
from flaplab.analysis.result import Result
from flaplab.analysis.sample import PEOPLE, REPLAY, SIMULATED_REPLAY
from flaplab.analysis.stimulus import stimulus_detail
from flaplab.errors import NotFoundError
from flaplab.figures import render, replay_figure, stimulus_figure
from flaplab.figures.style import label
from flaplab.geometry import Point
from flaplab.observers import Play
from flaplab.rendering import Scene

Drawing = Literal["clicks", "replay"]


def overview(database: Database, *, source: Source, filters: Filters) -> list[dict[str, Any]]:
    """Each stimulus, by category, with every observer's accuracy on it."""
    with database.snapshot() as connection:
        feed = current_feed(database, connection, source)
        sample = findings_of(connection, feed, filters, clicks=False).sample
    scores: dict[str, dict[str, float]] = {}
    for series in sample.people, *sample.models.values():
        observer = label(series.observer, sample.titles).removesuffix(" participants")
        for image, accuracy in series.cells.groupby("image")["correct"].mean().items():
            scores.setdefault(sample.stimuli[image], {})[observer] = accuracy
    counts = sample.people.rows["image"].value_counts()
    answered = dict(zip(sample.stimuli[counts.index], counts.tolist(), strict=True))
    trained, unnameable = (
        set(sample.stimuli[[image for own in by_model.values() for image in own]])
        for by_model in (sample.trained_on, sample.cannot_name)
    )
    viewing = feed.plan.design.viewing
    return [
        {
            "id": each.id,
            "name": each.name,
            "category": each.category,
            "size": viewing.frame_size(each.size),
            "flap": each.box and viewing.flap(each.box, each.size),
            "answers": answered.get(each.name, 0),
            "scores": scores.get(each.name, {}),
            "trained_on": each.name in trained,
            "cannot_name": each.name in unnameable,
        }
        for each in sorted(chosen_stimuli(feed, filters), key=lambda each: each.category or "")
    ]


def drawing(
    database: Database,
    *,
    source: Source,
    filters: Filters,
    stimulus_id: int,
    trial_id: int | None,
    kind: Drawing,
    format: str,
) -> bytes:
    with database.snapshot() as connection:
        feed = current_feed(database, connection, source)
        scene = scene_of(database, feed, stimulus_id)
        if kind == "clicks":
            figure = stimulus_figure(detail_of(connection, feed, filters, stimulus_id), scene)
        else:
            figure = steps_figure(connection, feed, filters, scene, stimulus_id, trial_id)
    return render(figure, format)


def detail_of(connection: Connection, feed: Feed, filters: Filters, stimulus_id: int) -> Result:
    return stimulus_detail(
        feed.trials(COLUMNS, stimulus_id),
        feed.clicks(connection, stimulus_id),
        feed.catalogue.stimuli[stimulus_id].name,
        condition=feed.condition,
        selection=selection_of(feed, filters),
        titles=titles_of(feed),
    )


def scene_of(database: Database, feed: Feed, stimulus_id: int) -> Scene:
    return FrameCache(database).scene(feed.catalogue.stimuli[stimulus_id], feed.plan.design.viewing)


def steps_figure(
    connection: Connection,
    feed: Feed,
    filters: Filters,
    scene: Scene,
    stimulus_id: int,
    trial_id: int | None,
) -> Figure:
    """A participant's trial above the models' runs; without a trial, the models' whole plays."""
    if trial_id is None:
        runs = _own_plays(connection, feed, stimulus_id)
    else:
        runs = _trial_plays(connection, feed, stimulus_id, trial_id)
    if (chosen := selection_of(feed, filters).observers) is not None:
        runs = {name: run for name, run in runs.items() if name in (*PEOPLE, *chosen)}
    if not runs:
        raise NotFoundError("There is nothing to replay yet")
    if "simulated" in runs:
        runs = {name.replace(REPLAY, SIMULATED_REPLAY): run for name, run in runs.items()}
    stimulus, cards = feed.catalogue.stimuli[stimulus_id], feed.catalogue.cards
    notes = []
    for model, title in model_titles(cards).items():
        if (card := cards[model]) and card.was_trained_on(stimulus.coco_id, stimulus.phash):
            notes.append(f"{title} was trained on this picture, so comparisons leave it out.")
        elif card and cannot_name(feed.catalogue.scorer, card, stimulus):
            notes.append(f"{title} cannot name this object, so comparisons leave it out.")
    return replay_figure(scene, runs, titles_of(feed), notes)


def _own_plays(connection: Connection, feed: Feed, stimulus_id: int) -> dict[str, Play]:
    runs = {}
    for name, player in feed.plan.players.items():
        own = select(plays).filter_by(plan_id=feed.plan.id, stimulus_id=stimulus_id, **player.key)
        for row in connection.execute(own):
            attention = unpack_attention(row.attention) if row.attention else None
            runs[name] = Play([Point(*click) for click in row.clicks], row.guesses, attention)
    return runs


def _trial_plays(
    connection: Connection, feed: Feed, stimulus_id: int, trial_id: int
) -> dict[str, Play]:
    query = trials_query().where(trials.c.id == trial_id, trials.c.stimulus_id == stimulus_id)
    rows = connection.execute(query.where(feed.plan.holds(feed.mode))).all()
    found = Walkthroughs(connection, feed.plan, feed.catalogue.cards, rows, attention=True).all()
    return {
        run.observer: Play(
            [Point(round(x), round(y)) for x, y in run.clicks],
            [guess.text for guess in run.guesses],
            np.array(run.attention, np.float32) if run.attention else None,
        )
        for trial in found
        for run in trial.runs
        if not run.waiting
    }
