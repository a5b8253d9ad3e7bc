"""Arriving from Prolific, and going back."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr

from app.records.tables.participation import Status, assignments
from app.records.tables.recruiting import identities
from app.records.tables.studies import Mode
from app.recruiting.recruiters import prolific as entry
from tests.support.databases import on_both_engines
from tests.support.prolific import new_id
from tests.support.prolific_lab import Lab
from tests.support.studies import arrive, knock, link


def knock_at(lab, secret=None, **parameters):
    return knock(lab.client, link(lab.database, lab.study), secret, **parameters)


def test_an_arrival_must_match_a_submission_of_this_study(lab, prolific):
    own = prolific.accept()["parameters"]
    elsewhere = prolific.accept(prolific.study | {"id": new_id()})["parameters"]
    for wrong in (
        own | {"PROLIFIC_PID": new_id()},
        own | {"SESSION_ID": new_id()},
        own | {"SESSION_ID": "../users/me"},
        own | {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"},
        elsewhere,
        {},
    ):
        reply = knock_at(lab, **wrong)
        assert reply.status_code == 422
        assert "open the study from Prolific" in reply.json()["detail"]
    assert not lab.rows(assignments)
    assert knock_at(lab, **{name.lower(): value for name, value in own.items()}).is_success


def test_a_child_study_counts_as_its_parent(lab, prolific):
    submission = prolific.accept(prolific.study | {"id": new_id()})
    submission["parent_study_id"] = prolific.study["id"]
    assert knock_at(lab, **submission["parameters"]).is_success


def test_a_returned_submission_cannot_start(lab, prolific):
    submission = prolific.accept()
    submission["status"] = "RETURNED"
    assert knock_at(lab, **submission["parameters"]).status_code == 409


def test_an_outage_stops_newcomers_only(lab, prolific):
    person = lab.recruit()
    prolific.down = True

    assert "try again" in knock_at(lab, **prolific.accept()["parameters"]).json()["detail"]
    assert knock_at(lab, **person.submission["parameters"]).json()["token"] == person.token
    assert person.play()["ending"]["hand_back"]["code"]


def test_a_slow_prolific_holds_only_a_few_threads(lab, prolific, monkeypatch):
    monkeypatch.setattr(entry, "_checks", entry.Semaphore(0))
    assert knock_at(lab, **prolific.accept()["parameters"]).status_code == 429


def test_a_prolific_id_alone_opens_nobodys_assignment(lab, prolific):
    person = lab.recruit()
    guess = person.submission["parameters"] | {"SESSION_ID": new_id()}

    assert knock_at(lab, **guess).status_code == 409
    assert knock_at(lab, person.secret, **guess).json()["token"] == person.token


@on_both_engines
def test_parallel_entries_with_one_id_make_one_assignment(lab, prolific):
    parameters = prolific.accept()["parameters"]
    with ThreadPoolExecutor(8) as pool:
        people = list(pool.map(lambda _: lab.arrive(**parameters), range(20)))
    assert len({person.token for person in people}) == len(lab.rows(identities)) == 1


def test_the_code_is_released_only_once_everything_is_stored(lab, prolific):
    code = prolific.study["completion_codes"][0]["code"]
    person = lab.recruit()
    person.play(stop_at=0)
    for path in (person.api, f"{person.api}/trials", f"/play/{person.token}"):
        assert code not in lab.client.get(path).text

    back = person.play()["ending"]["hand_back"]
    assert (back["code"], back["url"]) == (code, f"{prolific.url}/submissions/complete?cc={code}")


def test_each_outcome_has_its_own_code_and_none_approves_by_itself(lab, prolific):
    given = []
    for status in (Status.COMPLETED, Status.DECLINED, Status.SCREENED_OUT, Status.WITHDRAWN):
        person = lab.recruit()
        if status == Status.WITHDRAWN:
            lab.withdraw(person)
        else:
            lab.change(person, status=status)
        given.append(lab.client.get(person.api).json()["ending"]["hand_back"]["code"])

    listed = prolific.study["completion_codes"]
    assert given == [each["code"] for each in listed]
    assert [each["actions"][0]["action"] for each in listed] == [
        "MANUALLY_REVIEW",
        "REQUEST_RETURN",
        "REQUEST_RETURN",
        "MANUALLY_REVIEW",
    ]


def test_after_a_failed_hand_back_the_finish_page_reopens_with_link_and_code(lab, prolific):
    person = lab.recruit()
    first = person.play()["ending"]["hand_back"]
    prolific.down = True

    again = lab.arrive(**person.submission["parameters"]).play()["ending"]["hand_back"]
    assert again == first
    assert again["code"] in again["url"]


def test_with_no_token_entry_and_codes_work_and_differ_by_study(admin, database, stimuli, prolific):
    database.settings.prolific_token = None
    ids = {"PROLIFIC_PID": new_id(), "STUDY_ID": new_id(), "SESSION_ID": new_id()}
    codes = set()
    for name in ("one", "two"):
        lab = Lab(admin, database, name=name, recruiter="prolific")
        code = lab.arrive(**ids).play()["ending"]["hand_back"]["code"]
        assert code == lab.overview()["prolific_codes"]["completed"]
        assert code in admin.get(f"/studies/{name}/recruiting").text
        codes.add(code)
    assert len(codes) == 2
    assert not prolific.calls
    assert "FLAPLAB_PROLIFIC_TOKEN" in lab.post("/prolific/draft").json()["detail"]


def test_a_wrong_token_is_named_to_staff_and_not_blamed_on_participants(lab, prolific):
    lab.database.settings.prolific_token = SecretStr("revoked")
    assert "FLAPLAB_PROLIFIC_TOKEN" in lab.post("/prolific/sync").json()["detail"]
    assert "try again" in knock_at(lab, **prolific.accept()["parameters"]).json()["detail"]


@pytest.mark.parametrize("mode", [Mode.PILOT, Mode.PREVIEW, Mode.SIMULATED])
def test_other_modes_never_touch_the_recruiter_or_money(lab, prolific, mode):
    parameters = prolific.accept()["parameters"]
    prolific.calls.clear()

    back = arrive(lab.client, lab.database, lab.study, mode, **parameters).play()["ending"]
    assert back["hand_back"]["url"] is None
    assert back["hand_back"]["code"] not in lab.overview()["prolific_codes"].values()
    assert not prolific.calls
    assert lab.client.get(f"{lab.api}/payments").json() == []
