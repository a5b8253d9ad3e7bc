import tomllib

import pytest
from sqlalchemy import select

from app.records.studies import find_study, plan_stimulus_ids
from app.records.tables.accounts import audit_log
from app.records.tables.studies import Mode
from app.stimuli.editing import set_dropped
from app.studies.service import create_study
from tests.support.databases import on_both_engines
from tests.support.studies import arrive, design, knock, launch, link, session_cookie

pytestmark = pytest.mark.usefixtures("stimuli")


def fields(**changes):
    return design(**changes).as_editable()


def audited(database):
    with database.read() as connection:
        rows = connection.execute(select(audit_log).order_by(audit_log.c.id))
        return [(row.actor, row.action) for row in rows if row.study_id]


def planned(database):
    with database.read() as connection:
        return plan_stimulus_ids(connection, find_study(connection, "study").version.plan_id)


@on_both_engines
def test_an_experimenter_takes_a_study_from_draft_to_closed(client, database):
    client.cookies.update(session_cookie(database, "experimenter", name="ada"))
    made = client.post("/api/studies", json=fields())
    assert (made.status_code, made.json()["state"]) == (201, "draft")
    door = made.json()["links"]["live"]
    assert "not started" in knock(client, door).json()["detail"]
    assert client.put("/api/studies/study/design", json=fields(title="Hi")).json()["version"] == 2
    for state, status in [("live", 200), ("paused", 409), ("closed", 409), ("live", 200)]:
        assert client.put("/api/studies/study/state", json={"state": state}).is_success
        assert knock(client, door).status_code == status
    assert client.put("/api/studies/study/state", json={"state": "draft"}).status_code == 409
    assert [study["name"] for study in client.get("/api/studies").json()] == ["study"]
    assert audited(database)[:3] == [
        ("ada", "created the study"),
        ("ada", "saved version 2: title"),
        ("ada", "launched the study"),
    ]


def test_a_study_file_is_taken_and_given_back(admin):
    text = design(name="étude 1").as_toml()
    assert admin.post("/api/studies?launch=true", content=text).json()["state"] == "live"
    assert admin.get("/api/studies/étude 1/versions/1/file").text == text
    assert admin.get("/api/studies/étude 1/versions/2/file").status_code == 404
    assert admin.post("/api/studies", content=text).status_code == 409
    refused = admin.post("/api/studies", json=fields() | {"stimuli": "cocoa"})
    assert refused.json()["detail"].startswith("stimuli: ")
    assert len(admin.get("/api/studies").json()) == 1


def test_a_draft_can_be_previewed_piloted_and_simulated(admin, database):
    draft = create_study(database, design())
    for mode in (Mode.PREVIEW, Mode.PILOT, Mode.SIMULATED):
        assert arrive(admin, database, draft, mode).play()["status"] == "completed"
    assert knock(admin, link(database, draft)).status_code == 409
    assert admin.get("/api/studies/study").json()["finished"] == 0


def test_a_new_plan_needs_saying_so_once_anybody_could_tell(admin, database):
    draft = create_study(database, design())
    assert admin.put("/api/studies/study/design", json=fields(trials=2)).is_success
    arrive(admin, database, draft, Mode.PILOT)
    warned = admin.put("/api/studies/study/design", json=fields(trials=4))
    assert warned.status_code == 409
    assert "starts a new plan, because it changes trials" in warned.json()["detail"]
    assert admin.get("/api/studies/study").json()["version"] == 2
    assert admin.put("/api/studies/study/design?new_plan=true", json=fields(trials=4)).is_success
    newest = admin.get("/api/studies/study/versions").json()[0]
    assert (newest["number"], newest["plan"], newest["starts_plan"]) == (3, 3, True)
    assert newest["changes"] == [{"field": "trials", "before": 2, "after": 4}]


def test_a_launched_study_keeps_its_stimuli_until_told_to_retake_the_set(admin, database, stimuli):
    launch(database)
    set_dropped(database, set_name="coco", names=[stimuli[0].name])
    reworded = admin.put("/api/studies/study/design", json=fields(title="Hi")).json()
    assert stimuli[0].id in planned(database)
    assert "1 dropped" in reworded["notes"][-1]
    address = "/api/studies/study/design?retake_set=true"
    assert "changes the stimuli" in admin.put(address, json=fields()).json()["detail"]
    retaken = admin.put(f"{address}&new_plan=true", json=fields()).json()
    assert stimuli[0].id not in planned(database)
    assert not any("dropped" in note for note in retaken["notes"])


def test_photographs_that_the_task_leaves_out_are_no_change_of_the_set(admin, database):
    launch(database, task="expectation", expectation={"categories": ["dog"]})
    assert admin.get("/api/studies/study").json()["notes"] == []


def test_launching_takes_the_set_as_it_is_then(admin, database, stimuli):
    create_study(database, design())
    set_dropped(database, set_name="coco", names=[stimuli[0].name])
    assert admin.put("/api/studies/study/state", json={"state": "live"}).json()["version"] == 2
    assert planned(database) == [stimulus.id for stimulus in stimuli[1:]]


def test_an_edit_of_a_stale_page_overwrites_nothing(admin, database):
    launch(database)
    assert admin.put("/api/studies/study/design?based_on=1", json=fields(title="A")).is_success
    late = admin.put("/api/studies/study/design?based_on=1", json=fields(title="B"))
    assert late.status_code == 409
    assert admin.get("/api/studies/study").json()["design"]["title"] == "A"


def test_only_studies_that_the_editor_sees_can_be_named(client, database):
    launch(database, name="secret")
    shared = launch(database, linked=["secret"])
    client.cookies.update(session_cookie(database, "experimenter", studies=[shared]))
    for named in ({"linked": ["secret"]}, {"names_from": "secret"}, {"linked": ["secrett"]}):
        refused = client.post("/api/studies", json=fields(name="mine", **named)).json()["detail"]
        assert "there is no study named" in refused
        assert "Did you mean" not in refused
    assert client.post("/api/studies", json=fields(name="mine", linked=["study"])).is_success
    kept = fields(linked=["secret"], title="A colleague's link stays")
    assert client.put("/api/studies/study/design", json=kept).is_success


def test_a_study_is_not_offered_as_its_own_naming_study(admin):
    refused = admin.post("/api/studies", json=fields(name="kitchens", names_from="kitchens 2"))
    assert "Did you mean" not in refused.json()["detail"]


def test_a_clone_is_a_draft_with_its_own_seed_and_links(admin, database):
    launch(database, title="Hi")
    original = admin.get("/api/studies/study").json()
    clone = admin.post("/api/studies/study/clone", json={"new_name": "again"}).json()
    assert (clone["state"], clone["design"]["title"]) == ("draft", "Hi")
    assert clone["design"]["seed"] != original["design"]["seed"]
    assert not set(clone["links"].values()) & set(original["links"].values())


def test_analysts_read_designs_without_links_or_recruiting(client, database):
    study = launch(database)
    client.cookies.update(session_cookie(database, "analyst", studies=[study]))
    shown = client.get("/api/studies/study").json()
    file = tomllib.loads(client.get("/api/studies/study/versions/1/file").text)
    assert (shown["links"], file) == ({}, shown["design"])
    assert "recruiting" not in file
    assert client.put("/api/studies/study/design", json=fields()).status_code == 403
    assert client.post("/api/studies", json=fields(name="mine")).status_code == 403


def test_the_kernel_follows_a_sigma_that_is_changed_in_a_downloaded_file(admin, database):
    assert launch(database, viewing={}).design.viewing.blur_kernel == 51
    file = admin.get("/api/studies/study/versions/1/file").text
    file = file.replace("blur_sigma = 8.0", "blur_sigma = 32")
    assert admin.put("/api/studies/study/design?new_plan=true", content=file).is_success
    with database.read() as connection:
        assert find_study(connection, "study").design.viewing.blur_kernel == 201


def test_a_stored_kernel_stays_and_the_real_blur_is_told(admin, database):
    launch(database, viewing={"blur_sigma": 32, "blur_kernel": 51})
    shown = admin.get("/api/studies/study").json()
    assert any("σ 14.1, not 32" in note for note in shown["notes"])
    assert admin.put("/api/studies/study/design", json=shown["design"]).json()["version"] == 1
