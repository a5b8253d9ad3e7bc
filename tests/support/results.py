"""A model whose plays are known without running it, and ways to read results back."""

import numpy as np
import pandas as pd
from sqlalchemy import insert, update

from app.exports.exporting import export_study
from app.participation.saving import stored_actions
from app.records.attention import pack_attention
from app.records.backlog import players_of
from app.records.studies import plan_stimuli
from app.records.tables.participation import assignments, trials
from app.records.tables.worker import plays, replays
from flaplab.cards import ModelCard, TrainingPictures, write_card
from tests.support.photographs import CATEGORIES
from tests.support.studies import DISPLAY

CLICKS = [[10 * step + 5, 90 - 10 * step] for step in range(8)]


def install_oracle(database, trained_on=(), **fields):
    """The model `oracle`: wrong until its fourth click, and then right."""
    seen = TrainingPictures(phashes=[stimulus.phash for stimulus in trained_on])
    usual = {"title": "Oracle", "description": "It knows.", "categories": ["zebra", *CATEGORIES]}
    card = ModelCard(name="oracle", loader="nowhere:load", trained_on=seen, **usual | fields)
    database.settings.models_folder.mkdir(exist_ok=True)
    write_card(card, database.settings.models_folder)


def let_oracle_play(database, study):
    """Store what a worker would."""
    [player] = players_of(study.version)
    plan_id = study.version.plan_id

    def run(stimulus, clicks):
        guesses = ["zebra" if step < 4 else stimulus.category for step in range(clicks + 1)]
        attention = pack_attention(np.arange(clicks * 4, dtype=np.float32).reshape(clicks, 2, 2))
        return {**player.key, "guesses": guesses, "attention": attention}

    with database.write() as connection:
        stimuli = plan_stimuli(connection, plan_id)
        for id_ in player.unplayed(connection):
            own = {"plan_id": plan_id, "stimulus_id": id_, "clicks": CLICKS}
            connection.execute(insert(plays), own | run(stimuli[id_], 8))
        waiting = player.unreplayed(trials.c.id, trials.c.stimulus_id)
        for trial_id, id_ in connection.execute(waiting).all():
            clicks = len(stored_actions(connection, [trial_id])[trial_id])
            connection.execute(insert(replays), {"trial_id": trial_id} | run(stimuli[id_], clicks))


def answer_trials(client, person, answers, **fields):
    """Play a participant's first trials with these answers, clicking along the diagonal."""
    person.play(stop_at=0)
    for position, answer in enumerate(answers):
        path = f"{person.api}/trials/{position}"
        for index in range(person.schedule.trials[position].condition):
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
