"""Stimuli one by one: accuracy, click maps, answers and replays. Run in the background."""

from dataclasses import replace
from typing import Any, Literal

from matplotlib.figure import Figure
from sqlalchemy import Connection, select

from app.database.connection import Database
from app.records.frames import FrameCache
from app.records.plans import Source
from app.records.tables.participation import assignments, trials
from app.records.tables.worker import plays
from app.results.filters import ChosenLevels, Filters
from app.results.findings import COLUMNS, chosen_stimuli, findings_of, selection_of
from app.tasks.factors import Condition
from app.trials.loaded import LoadedTrials, load_trials
from app.trials.plays import plays_of_trials, read_plays, trials_query
from app.trials.scoring.vocabulary import left_out
from app.trials.titles import model_titles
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


def overview(database: Database, source: Source, filters: Filters) -> list[dict[str, Any]]:
    """Each stimulus, by category, with every observer's accuracy on it."""
    with database.snapshot() as connection:
        loaded = load_trials(database, connection, source)
        sample = findings_of(connection, loaded, filters, clicks=False).inputs.sample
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
    viewing = loaded.plan.design.viewings[0]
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
        for each in sorted(chosen_stimuli(loaded, filters), key=lambda each: each.category or "")
    ]


def drawing(
    database: Database,
    source: Source,
    filters: Filters,
    stimulus_id: int,
    trial_id: int | None,
    kind: Drawing,
    format: str,
) -> bytes:
    with database.snapshot() as connection:
        loaded = load_trials(database, connection, source)
        shown = condition_of(connection, loaded, filters, trial_id if kind == "replay" else None)
        scene = scene_of(database, loaded, stimulus_id, shown)
        if kind == "clicks":
            detail = detail_of(connection, loaded, filters, stimulus_id)
            figure = stimulus_figure(detail, scene, loaded.plan.points)
        else:
            figure = steps_figure(connection, loaded, filters, scene, stimulus_id, trial_id)
    return render(figure, format)


def detail_of(
    connection: Connection, loaded: LoadedTrials, filters: Filters, stimulus_id: int
) -> Result:
    return stimulus_detail(
        loaded.trials(COLUMNS, stimulus_id),
        loaded.clicks(connection, stimulus_id),
        loaded.stimuli[stimulus_id].name,
        condition=loaded.condition,
        selection=selection_of(loaded, filters),
        titles=loaded.titles,
    )


def condition_of(
    connection: Connection, loaded: LoadedTrials, filters: Filters, trial_id: int | None
) -> Condition:
    """The one to draw: the trial's own, or else the first that the filters keep."""
    query = select(trials.c.condition).join(assignments).where(loaded.plan.holds(loaded.mode))
    if (own := connection.scalar(query.where(trials.c.id == trial_id))) is not None:
        return loaded.plan.design.condition(own)
    chosen = ChosenLevels(loaded.plan, loaded.factors, filters).conditions()
    return (chosen or loaded.plan.design.conditions)[0]


def scene_of(
    database: Database, loaded: LoadedTrials, stimulus_id: int, condition: Condition
) -> Scene:
    hidden = loaded.plan.design.task_type.hides_target
    return FrameCache(database).scene(loaded.stimuli[stimulus_id], condition.viewing, hidden=hidden)


def steps_figure(
    connection: Connection,
    loaded: LoadedTrials,
    filters: Filters,
    scene: Scene,
    stimulus_id: int,
    trial_id: int | None,
) -> Figure:
    """A participant's trial above the models' runs; without a trial, the models' whole plays."""
    variant = condition_of(connection, loaded, filters, trial_id).variant
    runs = _plays(connection, loaded, stimulus_id, variant, trial_id)
    if (chosen := selection_of(loaded, filters).observers) is not None:
        runs = {name: run for name, run in runs.items() if name in (*PEOPLE, *chosen)}
    if not runs:
        raise NotFoundError("There is nothing to replay yet")
    if "simulated" in runs:
        runs = {name.replace(REPLAY, SIMULATED_REPLAY): run for name, run in runs.items()}
    notes = []
    for model, title in model_titles(loaded.cards).items():
        reasons = left_out(loaded.scorer, loaded.cards[model], loaded.stimuli[stimulus_id])
        if reasons.trained_on:
            notes.append(f"{title} was trained on this picture, so comparisons leave it out.")
        elif reasons.cannot_name:
            notes.append(f"{title} cannot name this object, so comparisons leave it out.")
    return replay_figure(scene, runs, loaded.titles, notes)


def _plays(
    connection: Connection,
    loaded: LoadedTrials,
    stimulus_id: int,
    variant: int,
    trial_id: int | None,
) -> dict[str, Play]:
    if trial_id is None:
        this = (plays.c.stimulus_id == stimulus_id) & (plays.c.variant == variant)
        return {
            name: play
            for name, player in loaded.plan.players.items()
            for play in read_plays(connection, player, this, attention=True).values()
        }
    query = trials_query().where(trials.c.id == trial_id, trials.c.stimulus_id == stimulus_id)
    rows = connection.execute(query.where(loaded.plan.holds(loaded.mode))).all()
    found = plays_of_trials(connection, loaded.plan, rows, attention=True).get(trial_id, {})
    return {
        name: replace(play, clicks=[Point(round(x), round(y)) for x, y in play.clicks])
        for name, play in found.items()
        if play.guesses or name in PEOPLE
    }
