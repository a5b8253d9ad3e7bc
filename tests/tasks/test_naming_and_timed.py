import io
import re

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import update

from app.records.frames import FrameCache
from app.records.stimuli import load_photograph
from app.records.tables.studies import Mode, versions
from flaplab.errors import InputError
from flaplab.rendering import fit_frame
from tests.support.databases import on_both_engines
from tests.support.results import exported
from tests.support.studies import DISPLAY, arrive, design, knock, launch, link

pytestmark = pytest.mark.usefixtures("stimuli")


def pixels(reply):
    return np.asarray(Image.open(io.BytesIO(reply.content)))


def test_naming_shows_the_object(database, client):
    person = arrive(client, database, launch(database, task="naming"))
    trial = person.schedule.trials[0]
    assert client.get(f"{person.api}/trials").json()["trials"][0]["target"] == list(trial.flap)
    assert pixels(client.get(f"{person.api}/trials/0/picture"))[trial.flap.slices].min() > 0


@pytest.mark.parametrize("task", ["naming", "expectation"])
def test_a_new_study_is_compressed_and_a_stored_one_keeps_its_pixels(database, client, task):
    def picture(study):
        return client.get(f"{arrive(client, database, study).api}/trials/0/picture")

    old = launch(database, name="old", task=task)
    fields = old.design.as_stored()
    del fields["viewing"]["quality"]
    with database.write() as connection:
        connection.execute(update(versions).values(design=fields))
    kept, new = picture(old), picture(launch(database, task=task))
    [trial, *_] = arrive(client, database, old, Mode.PILOT).schedule.trials
    with database.read() as connection:
        exact = fit_frame(load_photograph(connection, trial.stimulus.picture), trial.viewing)
    assert np.array_equal(pixels(kept), exact)
    assert len(new.content) < len(kept.content) / 3
    assert np.abs(pixels(new) - exact.astype(int)).mean() < 20


def test_a_picture_with_a_flap_is_never_lossy():
    with pytest.raises(InputError, match="without loss"):
        design(viewing={"quality": 80})


def test_the_builder_says_what_a_trial_downloads(admin, database):
    study = launch(database, task="timed", trials=12, timed={"exposures_ms": [200]})
    person = arrive(admin, database, study)
    person.play(stop_at=0)
    shown = admin.put(f"{person.api}/trials/0/actions/0", json={"time_ms": 0})
    scene = person.schedule.trials[0].stimulus.id - 1
    told = admin.post(f"/builder/cells?scene={scene}", json=study.design.as_editable()).text
    assert int(re.search(r"up to (\d+) kB", told)[1]) == pytest.approx(
        len(shown.content) / 1000, abs=1
    )


@pytest.mark.parametrize("task", ["flap", "timed"])
@pytest.mark.parametrize("first", ["naming", "expectation"])
def test_whoever_saw_the_objects_cannot_guess_them(database, client, first, task):
    earlier = launch(database, name="earlier", task=first)
    arrive(client, database, earlier, participant="ada").play()
    path = link(database, launch(database, task=task))
    refused = knock(client, path, participant="ada")
    assert refused.status_code == 409
    assert "seen this study's objects" in refused.json()["detail"]
    assert knock(client, path, participant="bob").is_success


@on_both_engines
def test_a_timed_picture_is_given_once_and_only_in_its_turn(database, client):
    person = arrive(client, database, launch(database, task="timed"))
    trial, path = person.schedule.trials[0], f"{person.api}/trials"
    assert len({client.get(f"{path}/{position}/picture").content for position in range(3)}) == 1

    def look(position, index=0):
        return client.put(f"{path}/{position}/actions/{index}", json={"time_ms": 0})

    assert look(0).status_code == 409  # the instructions come first
    person.play(stop_at=0)
    assert look(1).status_code == 409
    answer = DISPLAY | {"answer": "dog", "rt_ms": 900}
    assert client.put(f"{path}/0/response", json=answer).status_code == 409

    shown = pixels(look(0))
    assert np.array_equal(shown, FrameCache(database).scene(trial.stimulus, trial.viewing).sharp)
    assert not shown[trial.flap.slices].any()
    again = look(0)
    assert (again.status_code, again.content) == (200, b"")
    assert look(0, index=1).status_code == 409
    assert client.put(f"{path}/0/response", json=answer).is_success
    assert look(0).status_code == 409


def test_timing_is_exported_and_a_showing_is_no_click(database, client, tmp_path):
    arrive(client, database, launch(database, task="timed", timed={"exposures_ms": [200]})).play()
    tables = exported(database, tmp_path / "out")
    columns = ["exposure_ms", "measured_ms", "frames", "timing_missed", "interrupted"]
    assert tables["trials"][columns].to_numpy().tolist() == [[200, 200, 12, 0, 0]] * 3
    assert tables["clicks"].empty


@pytest.mark.parametrize("exposures", [[], [200, 200], [0]])
def test_senseless_exposures_are_refused(exposures):
    with pytest.raises(InputError, match=r"timed\.exposures_ms"):
        design(task="timed", timed={"exposures_ms": exposures})
