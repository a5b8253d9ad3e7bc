import io
import json
import zipfile
from unittest.mock import patch

import pandas as pd
import pytest

from app.database.connection import Database
from app.expectations.scenes import set_scenes
from app.records.tables.expectations import expectation_runs
from app.stimuli.scenes import import_scenes
from app.worker.jobs import expectations
from app.worker.process import Worker
from tests.support.databases import rows
from tests.support.expectation_studies import API, SCENES
from tests.support.photographs import import_test_set
from tests.support.results import change_assignment
from tests.support.studies import launch

QUICK = {"splits": 10}


def start(client, step, **asked):
    reply = client.post(f"{API}/{step}", json=asked)
    assert reply.status_code == 202, reply.text
    return reply.json()


def runs(client):
    return client.get(f"{API}/runs").json()["runs"]


def finish(client, database, step, **asked):
    start(client, step, **asked)
    Worker(database).catch_up()
    return runs(client)[-1]


@pytest.mark.parametrize("engine", ["postgres"])
def test_from_ratings_to_both_tables_with_a_worker_elsewhere(rated, admin, database, tmp_path):
    rated.add_raters(3)
    assert finish(admin, database, "fit", **QUICK)["state"] == "done"
    (tmp_path / "elsewhere").mkdir()
    address = database.url.render_as_string(hide_password=False)
    elsewhere = {"home": tmp_path / "elsewhere", "database_url": address}
    remote = Database(database.settings.model_copy(update=elsewhere))
    assert finish(admin, remote, "predict", stimuli="boxes", allow_chance=True)["state"] == "done"
    assert finish(admin, remote, "fuse", stimuli="boxes", categories=["dog"])["state"] == "done"
    remote.close()

    predicted = pd.read_csv(io.BytesIO(admin.get(f"{API}/files/predictions.csv").content))
    seen = set(predicted.loc[predicted["rated"] == 1, "stimulus"])
    tested = admin.get(f"{API}/results/fuse").json()["fusion"]["tables"]["scenes"]
    assert seen
    assert {row["present"] for row in tested} == {True, False}
    assert seen.isdisjoint(row["stimulus"] for row in tested)
    picture = admin.get(f"{API}/prediction.jpg", params={"stimulus": predicted["stimulus"][0]})
    assert picture.headers["content-type"] == "image/jpeg"
    page = admin.get(f"{API}/files/report.html").text
    assert all(f"Table {number}." in page for number in (1, "S3", 3))
    assert "Simulated" not in page

    # A new model takes the old one's predictions and fusion with it.
    finish(admin, database, "fit", **QUICK)
    assert [run["step"] for run in runs(admin)] == ["fit"]
    assert admin.get(f"{API}/results/fuse").status_code == 404


def test_a_fit_has_held_out_predictions_files_and_knows_when_it_is_stale(rated, admin, database):
    rated.add_raters(3)
    finish(admin, database, "fit", **QUICK)
    row = admin.get(f"{API}/results/fit").json()["fit"]["tables"]["held_out"][0]
    scene = admin.get(f"{API}/scene", params={"stimulus": row["stimulus"]}).json()
    assert (len(scene["ratings"]), scene["predictions"][0]) == (6, row)
    assert admin.get(f"{API}/files/channels.pdf").content.startswith(b"%PDF")
    assert "channels.svg" in admin.get(f"{API}/files/roc.svg").json()["detail"]
    names = zipfile.ZipFile(io.BytesIO(admin.get(f"{API}/files/report.zip").content)).namelist()
    assert {"report.html", "model.safetensors", "tables/fit_models.csv"} < set(names)
    assert admin.get(f"{API}/results/fit?mode=simulated").status_code == 404

    assert "have changed" not in admin.get("/studies/study/expectations/fit").text
    rated.add_raters(1)
    assert "have changed" in admin.get("/studies/study/expectations/fit").text
    report = admin.get(f"{API}/files/report.html").text
    assert "32 scenes and 3 raters" in report
    assert "Ratings that came after the fit are not included" in report


def test_nothing_rests_on_a_rater_who_was_excluded_since_the_fit(rated, admin, database):
    first, *_ = rated.add_raters(3)
    finish(admin, database, "fit", **QUICK)
    finish(admin, database, "predict", stimuli="scenes", allow_chance=True)
    change_assignment(database, first, excluded=True)
    files = "report.html", "report.zip", "predictions.csv", "predictions.zip", "fit_models.csv"
    for path in "results/fit", "results/predict", *(f"files/{name}" for name in files):
        reply = admin.get(f"{API}/{path}")
        assert (reply.status_code, "1 rater since excluded" in reply.text) == (409, True), path
    page = admin.get("/studies/study/expectations/fit").text
    assert "1 rater since excluded" in page
    assert "Table 1" not in page
    assert admin.get(f"{API}/files/reliability.csv").status_code == 200
    assert "Fit it again" in finish(admin, database, "fuse", stimuli="boxes")["failure"]

    change_assignment(database, first, excluded=False)
    assert admin.get(f"{API}/results/predict").status_code == 200


def test_a_models_predictions_are_not_called_human(rated, admin, database):
    rated.add_raters(2)
    finish(admin, database, "fit", **QUICK)
    finish(admin, database, "predict", stimuli="scenes", allow_chance=True)
    for name, observer in {"predictions": "model", "reliability": "human"}.items():
        table = pd.read_csv(io.BytesIO(admin.get(f"{API}/files/{name}.csv").content))
        assert set(table["observer"]) == {observer}


def test_a_long_run_goes_in_slices_and_can_be_cancelled(rated, admin, database, monkeypatch):
    monkeypatch.setattr(expectations, "SLICE_SECONDS", 0)
    rated.add_raters(2)
    run, jobs, told = start(admin, "fit", **QUICK), expectations.ExpectationJobs(database), []
    assert admin.post(f"{API}/fit", json={}).status_code == 409
    for _ in range(3):
        jobs.run(job := jobs.find(set()))
        told += [(each["stage"], each["done"], each["total"]) for each in runs(admin)]
    assert told == [("Reading pictures", done, SCENES) for done in (8, 16, 24)]
    assert jobs.find(set(job.keys)) is None

    assert admin.delete(f"{API}/runs/{run['id']}").status_code == 204
    jobs.run(job)
    assert (jobs.find(set()), runs(admin)) == (None, [])


def test_the_shortest_slices_still_reach_the_end(rated, admin, database, monkeypatch):
    monkeypatch.setattr(expectations, "SLICE_SECONDS", 0)
    rated.add_raters(2)
    fusion = {"stimuli": "boxes", "categories": [], "most_scenes": 10}
    jobs, slices = expectations.ExpectationJobs(database), 0
    for step, asked in (("fit", QUICK), ("fuse", fusion)):
        start(admin, step, **asked)
        while job := jobs.find(set()):
            jobs.run(job)
            assert (slices := slices + 1) < 200
    assert slices > SCENES
    assert [run["state"] for run in runs(admin)] == ["done", "done"]


def test_bad_input_fails_once_and_keeps_the_earlier_results(rated, admin, database):
    assert "at least 30" in finish(admin, database, "fit")["failure"]
    assert admin.post(f"{API}/predict", json={"stimuli": "boxes"}).status_code == 409
    rated.add_raters(2)
    finish(admin, database, "fit", **QUICK)
    assert "car in 0" in finish(admin, database, "fuse", stimuli="scenes")["failure"]
    places = "resnet50_places365.pth.tar"
    assert "does not exist" in finish(admin, database, "fit", scene_network=places)["failure"]
    assert [run["state"] for run in runs(admin)] == ["done", "failed"]
    assert expectations.ExpectationJobs(database).find(set()) is None

    assert admin.post(f"{API}/fuse", json={"stimuli": "nowhere"}).status_code == 404
    assert admin.post(f"{API}/fit", json={"scene_network": f"../{places}"}).status_code == 422
    launch(database, name="flaps", stimuli="boxes")
    assert "no ratings" in admin.get("/api/studies/flaps/expectations/runs").text


def test_a_run_that_keeps_killing_the_worker_is_given_up(rated, admin, database):
    start(admin, "fit")
    jobs = expectations.ExpectationJobs(database)
    with patch.object(jobs, "_work", side_effect=SystemExit):
        for _ in range(expectations.MOST_STARTS):
            with pytest.raises(SystemExit):
                jobs.run(jobs.find(set()))
        jobs.run(jobs.find(set()))
    assert "lack of memory" in runs(admin)[0]["failure"]


def test_a_set_gives_only_the_objects_and_boxes_that_it_really_knows(database, rated):
    import_scenes(database, name="bare", images=rated.images, count=2)
    two_cups = {"photographs": 1, "boxes": 2, "categories": ("cup",)}
    whole, _ = import_test_set(database, "cups", **two_cups)
    with database.write() as connection:
        assert {scene.objects for scene in set_scenes(database, connection, "bare")} == {None}
        [scene] = set_scenes(database, connection, "cups")
        assert (scene.objects, len(scene.boxes["cup"])) == ({"cup"}, 2)
        connection.exec_driver_sql(f"DELETE FROM stimuli WHERE id = {whole.id}")
        [scene] = set_scenes(database, connection, "cups")
        assert (scene.objects, scene.boxes) == ({"cup"}, {})


def test_uploaded_files_reach_the_worker_and_are_then_deleted(rated, admin, database):
    def upload(step, mode, options, **names):
        files = {
            role: (name, (rated.images.parent / name).read_bytes()) for role, name in names.items()
        }
        sent = {"data": {"options": json.dumps(options)}, "files": files}
        admin.post(f"{API}/{step}/upload?mode={mode}", **sent).raise_for_status()
        Worker(database).catch_up()
        return admin.get(f"{API}/runs?mode={mode}").json()["runs"][-1]["failure"]

    rated.write_ratings_file()
    hits = {"detections": "simulated-detections.json", "annotations": "instances.json"}
    assert "has no human ratings" in upload("fit", "live", QUICK, ratings="ratings.csv")
    assert "needs --annotations" in upload("fit", "live", QUICK, detections=hits["detections"])
    assert upload("fit", "simulated", QUICK, ratings="ratings.csv", **hits) is None
    report = admin.get(f"{API}/files/report.html?mode=simulated").text
    assert "hits of simulated-detections.json" in report
    assert "The ratings are those of ratings.csv" in report
    assert {row.files for row in rows(database, expectation_runs)} == {None}

    page = admin.get("/studies/study/expectations/predict?mode=simulated").text
    assert '<option value="C">' in page
    assert '<option value="TNC">' not in page  # too few scenes to fit it
