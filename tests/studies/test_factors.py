import random
from collections import Counter

import pytest
from sqlalchemy import select, update

from app.records.frames import FrameCache
from app.records.plans import find_plan
from app.records.tables.studies import Mode, plans
from app.studies.service import edit_study
from app.trials.plays import read_cells
from app.worker.model_runner import ModelRunner
from app.worker.process import Worker
from flaplab.errors import InputError
from flaplab.observers import Play
from tests.support.databases import on_both_engines
from tests.support.models import install_tiny_model
from tests.support.studies import SMALL_FRAME, arrive, design, launch, link, session_cookie

pytestmark = pytest.mark.usefixtures("stimuli")

CROSSED = {
    "viewing": {"width": 96, "height": 96, "blur_sigma": [1, 2, 4], "radius": [8, 12]},
    "flap": {"clicks": [1, 2]},
    "between": ["blur_sigma"],
}


def test_groups_cells_and_people_are_balanced_whoever_drops_out(database, client):
    study = launch(database, **CROSSED, participants=6, trials=10, practice={"trials": 2})
    rng, holders = random.Random(1), []
    for _ in range(12):
        if len(holders) == 6 or (holders and rng.random() < 0.3):
            holders.pop(rng.randrange(len(holders))).leave()
        holders.append(arrive(client, database, study))
    holders += [arrive(client, database, study) for _ in range(6 - len(holders))]
    groups, cells = Counter(), Counter()
    for person in holders:
        (sigma,) = {trial.viewing.blur_sigma for trial in person.schedule.trials}
        groups[sigma] += 1
        real = person.schedule.trials[2:]
        assert set(Counter(trial.viewing.radius for trial in real).values()) == {5}
        cells.update((trial.stimulus.id, trial.condition.id) for trial in real)
    assert groups == {1: 2, 2: 2, 4: 2}
    assert set(cells.values()) == {1}


def test_previews_take_turns_at_the_groups(database, client):
    study = launch(database, **CROSSED)
    people = [arrive(client, database, study, Mode.PREVIEW) for _ in range(3)]
    assert {each.schedule.trials[0].viewing.blur_sigma for each in people} == {1, 2, 4}


def test_somebody_who_piloted_stays_in_one_group(database, client):
    study = launch(database, **CROSSED, participants=30, trials=4)
    person = arrive(client, database, study, Mode.PILOT)
    seen = {trial.stimulus.picture for trial in person.schedule.trials}
    person.enter(link(database, study))
    assert not seen & {trial.stimulus.picture for trial in person.schedule.trials}
    assert len({trial.viewing.blur_sigma for trial in person.schedule.trials}) == 1
    assert len({trial.condition.id for trial in person.schedule.trials}) == 4


@on_both_engines
def test_a_model_plays_every_cell_on_the_pixels_that_people_get(database, client, monkeypatch):
    class Describer:
        def play(self, trials):
            return [
                Play(
                    each.clicks or [(10 + 20 * n, 5) for n in range(each.budget)],
                    [f"{each.scene.blurred.sum()} {each.scene.viewing.radius}"] * (each.budget + 1),
                )
                for each in trials
            ]

    monkeypatch.setattr(ModelRunner, "_observer", lambda *_: Describer())
    study = launch(
        database, **CROSSED, models=[install_tiny_model(database.settings.models_folder)]
    )
    person = arrive(client, database, study)
    person.play()
    Worker(database).catch_up()
    with database.read() as connection:
        plan = find_plan(connection, study)
        cells = {cell[:2]: cell[2] for cell in read_cells(connection, plan, plan.players["tiny"])}
    assert len(cells) == 12 * 12
    client.cookies.update(session_cookie(database))
    for id_, trial in zip(person.schedule.trial_ids, person.schedule.trials, strict=True):
        scene = FrameCache(database).scene(trial.stimulus, trial.viewing)
        expected = f"{scene.blurred.sum()} {trial.viewing.radius}"
        assert len(cells[trial.stimulus.id, trial.condition.id].clicks) == trial.options.clicks
        shown = client.get(f"/api/studies/study/trials/{id_}").json()
        assert shown["radius"] == trial.viewing.radius
        assert [run["guesses"][-1]["text"] for run in shown["runs"][1:]] == [expected] * 2


def test_a_plan_is_kept_although_its_fingerprint_knew_fewer_settings(database):
    before = launch(database)
    with database.write() as connection:
        connection.execute(update(plans).values(fingerprint="of an earlier release"))
    after = edit_study(database, "study", design(participants=9), retake_set=True)
    assert after.version.plan_id == before.version.plan_id
    edit_study(database, "study", design(viewing=SMALL_FRAME | {"radius": [8, 12]}))
    with database.read() as connection:
        assert len(connection.execute(select(plans)).all()) == 2


def test_each_group_needs_somebody(database):
    with pytest.raises(InputError, match=r"participants: .* make 3 groups"):
        launch(database, **CROSSED, participants=2)
