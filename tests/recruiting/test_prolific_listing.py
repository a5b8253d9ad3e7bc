"""Drafting, publishing and syncing a study on Prolific."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from app.database.schema import now
from app.records.tables.recruiting import listings
from app.records.tables.studies import State
from app.recruiting import background
from app.recruiting.orders import is_local
from app.studies.service import set_state
from tests.support.databases import on_both_engines
from tests.support.prolific import new_id
from tests.support.prolific_lab import Lab
from tests.support.studies import launch


def a_minute_later(lab):
    with lab.database.write() as connection:
        connection.execute(update(listings).values(synced_at=now() - timedelta(seconds=61)))
    background.sync_running_studies(lab.database)
    return lab.overview()


def test_a_draft_goes_to_the_only_project(drafting, prolific):
    drafting.do("/prolific/draft")
    assert prolific.study["project"] == "Scenes"


def test_among_several_projects_one_must_be_chosen(drafting, prolific):
    prolific.workspaces["Teaching"] = ["Course"]
    assert "choose one of the account's 2" in drafting.post("/prolific/draft").text
    assert not prolific.studies
    offered = drafting.client.get(f"{drafting.api}/prolific/projects").json()
    assert offered[1] == {"id": "Course", "title": "Course", "workspace": "Teaching"}
    drafting.do("/prolific/draft", project="Course")
    drafting.do("/prolific/draft")
    assert prolific.study["project"] == "Course"


@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        (
            "Read [*this*](https://lab.example/a).",
            "<p>Read <em>this</em> (https://lab.example/a).</p>",
        ),
        ("<https://lab.example> <pi@lab.example>", "<p>https://lab.example pi@lab.example</p>"),
        (
            "### Pay\n\n- one  \n  two\n- `<b>`",
            "<h2>Pay</h2><ul><li>one two</li><li>&lt;b&gt;</li></ul>",
        ),
        ("a|b\n-|-\n1|2\n\n---\n\n> ```\n> x\n> ```", "<p>a | b</p><p>1 | 2</p><p>x</p>"),
    ],
)
def test_a_description_loses_nothing_to_the_tags_that_prolific_strips(
    drafting, prolific, markdown, kept
):
    terms = {"recruiter": "prolific", "reward": 1, "description": markdown}
    drafting.client.put(drafting.api, json=terms).raise_for_status()
    drafting.do("/prolific/draft")
    assert prolific.study["description"] == kept


def test_a_draft_published_on_prolific_is_noticed_and_its_finishers_are_owed(drafting, prolific):
    drafting.do("/prolific/draft")
    prolific.study["status"] = "ACTIVE"
    drafting.finisher()
    assert drafting.overview()["held_up"] == {"payments": 2, "cents": 180}
    assert '"owed">1.80<' in drafting.client.get("/studies/study/recruiting").text

    overview = a_minute_later(drafting)
    assert overview["prolific"]["status"] == "ACTIVE"
    assert (overview["owed"]["approvals"]["cents"], overview["held_up"]["cents"]) == (150, 0)


def test_a_lost_reply_to_publishing_is_settled_by_looking(drafting, prolific):
    drafting.do("/prolific/draft")
    prolific.fail("move")
    assert drafting.buy("publish").status_code == 409
    assert drafting.overview()["prolific"]["status"] == "UNPUBLISHED"
    prolific.fail("move", after=True)
    assert drafting.buy("publish").is_success
    assert drafting.overview()["prolific"]["status"] == "ACTIVE"
    prolific.fail("update", after=True)
    assert drafting.buy("places", places=9).is_success
    assert drafting.overview()["prolific"]["places"] == 9


def test_a_full_study_that_prolific_pauses_is_noticed(lab, prolific):
    person = lab.finisher()
    prolific.study["status"] = "AWAITING REVIEW"
    assert a_minute_later(lab)["notes"] == []
    prolific.give_up(person.submission)
    [note] = a_minute_later(lab)["notes"]
    assert note.startswith("The study is paused on Prolific")
    lab.do("/prolific/transition", action="start")
    assert lab.overview()["notes"] == []


@on_both_engines
def test_syncing_ends_once_the_study_is_over_on_both_sides(lab, prolific):
    set_state(lab.database, "study", State.CLOSED)
    prolific.study["status"] = "COMPLETED"
    for _ in range(2):
        a_minute_later(lab)
    assert prolific.calls["list_submissions"] == 1


def test_a_sync_forgets_a_draft_that_was_deleted(drafting, prolific):
    drafting.do("/prolific/draft")
    prolific.studies.clear()
    assert a_minute_later(drafting)["prolific"] is None


def test_a_draft_carries_the_design_and_follows_it(drafting, prolific):
    drafting.do("/prolific/draft")
    draft = prolific.study
    assert (draft["reward"], draft["total_available_places"]) == (150, 8)
    assert draft["external_study_url"] == drafting.overview()["link"]
    assert draft["device_compatibility"] == ["desktop", "tablet", "mobile"]
    draft["filters"] = chosen_on_prolific = [{"filter_id": "age"}]

    drafting.client.put(drafting.api, json={"recruiter": "prolific", "reward": 2.01, "minutes": 7})
    drafting.do("/prolific/draft")
    assert (prolific.study["reward"], prolific.study["estimated_completion_time"]) == (201, 7)
    assert prolific.study["filters"] == chosen_on_prolific


def test_a_draft_whose_reply_was_lost_is_found_and_not_made_twice(drafting, prolific):
    prolific.fail("create", after=True)
    assert drafting.post("/prolific/draft").status_code == 409
    drafting.do("/prolific/draft")
    assert drafting.overview()["prolific"]["prolific_id"] == prolific.study["id"]


def test_a_draft_deleted_on_prolific_is_made_again(drafting, prolific):
    drafting.do("/prolific/draft")
    prolific.studies.clear()
    drafting.do("/prolific/draft")
    assert drafting.overview()["prolific"]["prolific_id"] == prolific.study["id"]


def test_those_who_named_the_objects_are_blocked(admin, database, stimuli, prolific):
    terms = {"recruiter": "prolific", "reward": 1}
    launch(database, name="names", task="naming", recruiting=terms)
    launch(database, name="flap", names_from="names", recruiting=terms)
    for name in ("names", "flap"):
        admin.post(f"/api/studies/{name}/recruiting/prolific/draft").raise_for_status()

    names, flap = prolific.studies.values()
    blocked = {"filter_id": "previous_studies_blocklist", "selected_values": [names["id"]]}
    assert (names["filters"], flap["filters"]) == ([], [blocked])


def test_publishing_needs_a_live_study_and_the_total_with_fees(drafting, prolific):
    drafting.do("/prolific/draft")
    set_state(drafting.database, "study", State.PAUSED)
    assert "Launch" in drafting.post("/quotes", purchase="publish").json()["detail"]
    set_state(drafting.database, "study", State.LIVE)

    assert drafting.do("/quotes", purchase="publish")["total_cents"] == 1600
    assert drafting.post("/orders", purchase="publish", total_cents=1200).status_code == 409
    assert drafting.post("/prolific/transition", action="publish").status_code == 422
    assert prolific.study["status"] == "UNPUBLISHED"
    drafting.do("/orders", purchase="publish", total_cents=1600)
    assert prolific.study["status"] == "ACTIVE"


def test_pausing_resuming_adding_places_and_stopping(lab, prolific):
    for action, status in (("pause", "PAUSED"), ("start", "ACTIVE")):
        lab.do("/prolific/transition", action=action)
        assert prolific.study["status"] == lab.overview()["prolific"]["status"] == status

    assert lab.buy("places", places=10).json()["total_cents"] == 400
    assert lab.post("/orders", purchase="places", places=10, total_cents=400).status_code == 422
    assert prolific.study["total_available_places"] == 10
    lab.do("/prolific/transition", action="stop")
    assert prolific.study["status"] == "AWAITING REVIEW"


def test_only_a_study_that_leads_here_can_be_adopted(lab, prolific):
    other = Lab(lab.client, lab.database, name="other", recruiter="prolific")

    def adopt(prolific_id):
        return lab.client.put(f"{other.api}/prolific", json={"prolific_id": prolific_id})

    assert "does not lead here" in adopt(prolific.study["id"]).json()["detail"]
    by_hand = prolific.study | {"id": new_id(), "external_study_url": other.overview()["link"]}
    prolific.studies[by_hand["id"]] = by_hand
    assert adopt(by_hand["id"]).is_success
    assert other.overview()["prolific"]["reward_cents"] == 150


@pytest.mark.parametrize("always_links_onward", [False, True])
def test_every_page_of_submissions_is_read(lab, prolific, always_links_onward):
    prolific.always_links_onward = always_links_onward  # then only a 404 ends the list
    for count in (0, 20, 100, 101, 200):
        while len(prolific.submissions) < count:
            prolific.enter_code(prolific.accept(), "NOCODE")
        assert lab.do("/prolific/sync") == {"submissions": count}
        assert lab.overview()["prolific"]["strangers"] == count


@on_both_engines
@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT"])
def test_a_sync_reopens_the_place_of_somebody_who_gave_up(lab, prolific, status):
    stays, leaves = lab.recruit(), lab.recruit()
    leaves.submission["status"] = status
    lab.do("/prolific/sync")
    newcomer = lab.recruit()

    def cells(person):
        return {(trial.stimulus.id, trial.condition.id) for trial in person.schedule.trials}

    assert cells(newcomer) == cells(leaves) != cells(stays)


def test_a_running_study_syncs_by_itself_once_a_minute(lab, prolific):
    for _ in range(3):
        background.sync_running_studies(lab.database)
    assert prolific.calls["list_submissions"] == 1

    a_minute_later(lab)
    assert prolific.calls["list_submissions"] == 2


def test_those_whom_prolific_sends_are_let_in_although_every_place_is_held(lab, prolific):
    assert len({lab.recruit().token for _ in range(9)}) == 9


def test_addresses_that_participants_cannot_reach_are_known():
    assert all(map(is_local, ["http://127.0.0.1:8000/s/1", "http://localhost", "http://[::1]"]))
    assert not is_local("https://lab.example/s/1")


def test_closing_warns_while_prolific_still_sends_people(lab):
    study = "/api/studies/study"
    closed = lab.client.put(f"{study}/state", json={"state": "closed"}).json()
    assert closed["notes"][0].startswith("Prolific is still sending people")
    assert "published on Prolific" in lab.client.delete(study).json()["detail"]
    lab.do("/prolific/transition", action="pause")
    assert lab.overview()["notes"] == []
