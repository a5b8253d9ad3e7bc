"""A plan's stimuli as columns, and the score of any answer to them."""

from functools import cached_property
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection

from app.records.backlog import Player
from app.records.plans import Plan
from app.records.studies import plan_stimulus_ids, stimuli_by_id
from app.settings import Settings
from app.tasks.stimulus import Stimulus
from app.trials.arrow import beside, from_rows, joined, labelled
from app.trials.columns import named
from app.trials.marking import Marker
from app.trials.scoring.scorer import load_scorer
from app.trials.scoring.vocabulary import cannot_name
from app.trials.titles import Cards, cards_of
from flaplab.cards import ModelCard

STIMULUS_COLUMNS = named(
    "stimulus file_name coco_id category frame_width frame_height "
    "context_object_ratio flap_left flap_top flap_right flap_bottom"
)


class Catalogue:
    def __init__(self, connection: Connection, settings: Settings, plan: Plan) -> None:
        self.plan = plan
        self.main_ids = plan_stimulus_ids(connection, plan.id)
        practice_ids = [id_ for version in plan.versions for id_ in version.practice_ids]
        self.stimuli = stimuli_by_id(connection, self.main_ids + practice_ids)
        self.scorer = load_scorer(connection, plan.id)
        self._settings = settings
        self._marker = Marker(connection, self.scorer)
        self._left_out: dict[str, pa.Table] = {}

    @cached_property
    def table(self) -> pa.Table:
        rows = [(id_, *self._describe(stimulus)) for id_, stimulus in self.stimuli.items()]
        return from_rows(rows, ["stimulus_id", *(column.name for column in STIMULUS_COLUMNS)])

    def _describe(self, stimulus: Stimulus) -> tuple[Any, ...]:
        viewing, box, size = self.plan.design.viewing, stimulus.box, stimulus.size
        names = stimulus.name, stimulus.file_name, stimulus.coco_id, stimulus.category
        target = (box.context_object_ratio(size), *viewing.flap(box, size)) if box else [None] * 5
        return *names, *viewing.frame_size(size), *target

    @cached_property
    def cards(self) -> Cards:
        return cards_of(self._settings, self.plan)

    def scored(self, answers: pa.Table, observer: str, player: Player | None = None) -> pa.Table:
        """Adds scores to `stimulus_id` and `answer`. `player` is given for a model's answers."""
        answers = labelled(answers, observer=observer)
        if not self.plan.design.task_type.has_target or not len(answers):
            return answers
        scores = self._marker.scores(answers["stimulus_id"], answers["answer"])
        if player is None:
            return beside(answers, scores.drop_columns("exact"))
        return joined(beside(answers, scores), self.left_out(player.model), "stimulus_id")

    def left_out(self, model: str) -> pa.Table:
        """For each stimulus, the reasons not to compare the model on it; null if not known."""
        if model not in self._left_out:
            card = self.cards[model]
            rows = [(id_, *self._reasons(card, self.stimuli[id_])) for id_ in self.main_ids]
            self._left_out[model] = from_rows(rows, ["stimulus_id", "trained_on", "cannot_name"])
        return self._left_out[model]

    def _reasons(self, card: ModelCard | None, target: Stimulus) -> tuple[bool | None, bool | None]:
        if card is None:
            return None, None
        seen = card.was_trained_on(target.coco_id, target.phash) if card.trained_on.known else None
        return seen, cannot_name(self.scorer, card, target)
