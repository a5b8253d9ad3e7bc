"""A model whose plays are known beforehand, and ways to read results back."""

from itertools import product
from typing import ClassVar

import numpy as np
import pandas as pd
from sqlalchemy import update

from app.exports.exporting import export_study
from app.records.backlog import players_of
from app.records.frames import FrameCache
from app.records.studies import plan_stimuli
from app.records.tables.participation import assignments
from app.worker.model_runner import ModelRunner
from flaplab.cards import ModelCard, TrainingPictures, write_card
from flaplab.observers import Play
from tests.support.photographs import CATEGORIES
from tests.support.studies import DISPLAY

CLICKS = [[10 * step + 5, 90 - 10 * step] for step in range(8)]


class Oracle:
    """Wrong until its fourth click, and then right. It is told what each picture hides."""

    hidden: ClassVar = {}

    def __init__(self, card, device):
        pass

    def play(self, trials):
        return [self._play(trial) for trial in trials]

    def _play(self, trial):
        right, budget = self.hidden[trial.scene.sharp.tobytes()], trial.budget
        guesses = ["zebra" if step < 4 else right for step in range(budget + 1)]
        attention = np.arange(budget * 4, dtype=np.float32).reshape(budget, 2, 2)
        return Play(trial.clicks or CLICKS[:budget], guesses, attention)


def install_oracle(database, trained_on=(), **fields):
    seen = TrainingPictures(phashes=[stimulus.phash for stimulus in trained_on])
    usual = {"title": "Oracle", "description": "It knows.", "categories": ["zebra", *CATEGORIES]}
    card = ModelCard(name="oracle", loader=f"{__name__}:Oracle", trained_on=seen, **usual | fields)
    database.settings.models_folder.mkdir(exist_ok=True)
    write_card(card, database.settings.models_folder)


def let_oracle_play(database, study):
    """Has the worker play all that this study is waiting for."""
    [player] = players_of(study.version)
    with database.read() as connection:
        stimuli = plan_stimuli(connection, study.version.plan_id)
    for stimulus, viewing in product(stimuli.values(), study.design.viewings):
        scene = FrameCache(database).scene(stimulus, viewing)
        Oracle.hidden[scene.sharp.tobytes()] = stimulus.category
    ModelRunner(database).play(player, list(stimuli), most_replays=10_000)


def answer_trials(client, person, answers, **fields):
    """Play a participant's first trials with these answers, clicking along the diagonal."""
    person.play(stop_at=0)
    for position, answer in enumerate(answers):
        path = f"{person.api}/trials/{position}"
        for index in range(person.schedule.trials[position].condition.budget or 0):
            click = {"x": 11 * index, "y": 11 * index + 1, "time_ms": 100 * (index + 1)}
            client.put(f"{path}/actions/{index}", json=click).raise_for_status()
        response = DISPLAY | {"answer": answer, "rt_ms": 1234.5} | fields
        client.put(f"{path}/response", json=response).raise_for_status()


def change_assignment(database, person, **values):
    with database.write() as connection:
        own = update(assignments).filter_by(id=person.schedule.assignment_id)
        connection.execute(own.values(values))


def exported(database, folder, name="study", **options):
    """Each CSV file of an export as a data frame."""
    export_study(database, name=name, folder=folder, **options)
    return {
        path.stem: pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"stimulus": str})
        for path in folder.glob("*.csv")
    }
