"""One trial as each observer went through it, for the trial view and the visitor's page."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, Select, Table, select

from app.design.study import Design
from app.records.attention import unpack_attention
from app.records.backlog import Player
from app.records.frames import FrameCache
from app.records.plans import Plan, people_name
from app.records.studies import stimuli_by_id
from app.records.tables.participation import assignments, responses, trials
from app.records.tables.studies import Mode
from app.records.tables.worker import plays, replays
from app.tasks.stimulus import Stimulus
from app.trials.points import points_query
from app.trials.scoring.scorer import load_scorer
from app.trials.scoring.vocabulary import cannot_name
from app.trials.titles import Cards, model_titles
from flaplab.errors import NotFoundError
from flaplab.geometry import Rect

PictureKind = Literal["blurred", "flapped", "lifted"]


class Guess(BaseModel):
    text: str
    correct: bool


class Run(BaseModel):
    """One observer's way through a trial."""

    observer: str
    model: str | None = Field(None, description="None for the participant")
    title: str | None = Field(None, description="What readers call the model")
    trained_on: bool = Field(False, description="A model that was trained on this picture")
    cannot_name: bool = Field(False, description="A model that has no right answer to give")
    replay: bool = Field(False, description="A model that was given the participant's clicks")
    waiting: bool = Field(False, description="A model that has yet to play it")
    sharp: bool = Field(False, description="A model that is shown the picture without blur")
    clicks: list[tuple[float, float]] = []
    guesses: list[Guess] = Field([], description="The last is the answer, after all the clicks")
    attention: list[list[list[int]]] = Field([], description="Before each click, from 0 to 255")


class Walkthrough(BaseModel):
    trial: int
    assignment: int
    position: int
    practice: bool
    stimulus_id: int
    stimulus: str
    category: str | None
    credit: str | None
    condition: int
    rt_ms: float | None
    size: tuple[int, int]
    flap: Rect | None
    radius: int | None = Field(description="None where the picture was shown sharp")
    hidden: bool = Field(description="The participant saw a flap")
    ratings: list[dict[str, Any]]
    runs: list[Run]


def trials_query() -> Select:
    """Rows for `Walkthroughs`: trials, with their answers if they have any."""
    answer = responses.c.answer, responses.c.rt_ms, responses.c.details
    whose = assignments.c["mode", "version_id", "excluded"]
    return select(trials, *answer, *whose).select_from(
        trials.join(assignments).outerjoin(responses)
    )


class Walkthroughs:
    """Of some rows of `trials_query`, all from one plan."""

    def __init__(
        self,
        connection: Connection,
        plan: Plan,
        cards: Cards,
        rows: Sequence[Row],
        *,
        attention: bool = False,
    ) -> None:
        self._cards, self._titles = cards, model_titles(cards)
        self._connection, self._plan, self._rows = connection, plan, rows
        self._attention = attention
        self._trial_ids = [row.id for row in rows]
        self._stimuli = stimuli_by_id(connection, list({row.stimulus_id for row in rows}))
        self._scorer = load_scorer(connection, plan.id)
        self._plays = {
            name: self._stored(plays, "stimulus_id", list(self._stimuli), player, plan_id=plan.id)
            for name, player in plan.players.items()
        }
        self._replays = {
            name: self._stored(replays, "trial_id", self._trial_ids, player)
            for name, player in plan.replayers.items()
        }

    def all(self) -> list[Walkthrough]:
        return [self._one(row) for row in self._rows]

    def _one(self, row: Row) -> Walkthrough:
        stimulus, design = self._stimuli[row.stimulus_id], self._plan.design
        target = stimulus.box if design.task_type.has_target else None
        return Walkthrough(
            trial=row.id,
            assignment=row.assignment_id,
            position=row.position,
            practice=row.practice,
            stimulus_id=stimulus.id,
            stimulus=stimulus.name,
            category=stimulus.category if target else None,
            credit=stimulus.credit,
            condition=row.condition,
            rt_ms=row.rt_ms,
            size=design.viewing.frame_size(stimulus.size),
            flap=design.viewing.flap(target, stimulus.size) if target else None,
            radius=design.viewing.radius if self._plan.has_clicks else None,
            hidden=bool(target) and not design.task_type.shows_target,
            ratings=(row.details or {}).get("ratings", []),
            runs=self._runs(row, stimulus),
        )

    def _runs(self, row: Row, stimulus: Stimulus) -> list[Run]:
        clicks = self._points[row.id]
        answered = row.answer is not None and self._plan.design.task_type.has_target
        guesses = self._scored(stimulus, [row.answer] if answered else [])
        runs = [Run(observer=people_name(row.mode), clicks=clicks, guesses=guesses)]
        if row.practice:
            return runs
        for name, stored in self._plays.items():
            run = self._model_run(name, name, stimulus)
            if play := stored.get(stimulus.id):
                run.clicks = [(x, y) for x, y in play.clicks[: row.condition]]
            runs.append(self._filled(run, stimulus, play, row.condition))
        if answered and row.mode != Mode.PREVIEW and (clicks or self._plan.has_clicks):
            for name, stored in self._replays.items():
                run = self._model_run(name, self._plan.replayers[name].model, stimulus)
                run.replay, run.clicks = True, clicks
                runs.append(self._filled(run, stimulus, stored.get(row.id), len(clicks)))
        return runs

    def _model_run(self, observer: str, model: str, stimulus: Stimulus) -> Run:
        run = Run(observer=observer, model=model, title=self._titles[model])
        if card := self._cards[model]:
            run.trained_on = card.was_trained_on(stimulus.coco_id, stimulus.phash)
            run.cannot_name = cannot_name(self._scorer, card, stimulus)
            run.sharp = card.sees == "sharp" or card.click_source == "fullres"
        return run

    def _filled(self, run: Run, stimulus: Stimulus, play: Row | None, steps: int) -> Run:
        if play is None:
            return run.model_copy(update={"waiting": True})
        run.guesses = self._scored(stimulus, play.guesses[: steps + 1])
        if self._attention and play.attention and steps:
            maps = unpack_attention(play.attention)[:steps]
            peaks = np.maximum(maps.max(axis=(1, 2), keepdims=True), 1e-12)
            run.attention = np.rint(255 * maps / peaks).astype(int).tolist()
        return run

    def _scored(self, stimulus: Stimulus, answers: list[str]) -> list[Guess]:
        scores = self._scorer.scores(self._connection, ((stimulus.id, text) for text in answers))
        return [Guess(text=text, correct=scores[stimulus.id, text].correct) for text in answers]

    def _stored(
        self, table: Table, key: str, ids: list[int], player: Player, **own: int
    ) -> dict[int, Row]:
        columns = (each for each in table.c if self._attention or each.name != "attention")
        query = select(*columns).filter_by(**player.key, **own).where(table.c[key].in_(ids))
        return {getattr(row, key): row for row in self._connection.execute(query)}

    @cached_property
    def _points(self) -> dict[int, list[tuple[float, float]]]:
        points = defaultdict(list)
        if (query := points_query(self._plan)) is not None:
            query = query.where(trials.c.id.in_(self._trial_ids)).order_by("index")
            for row in self._connection.execute(query):
                points[row.trial].append((row.x, row.y))
        return points


def picture_png(frames: FrameCache, design: Design, stimulus: Stimulus, kind: PictureKind) -> bytes:
    if kind == "lifted":
        return frames.lifted_png(stimulus, design.viewing)
    if stimulus.box is None:
        raise NotFoundError("This scene has no flap")
    draw = frames.blurred_png if kind == "blurred" else frames.flapped_png
    return draw(stimulus, design.viewing)
