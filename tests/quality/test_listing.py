from typing import get_args

import pytest

from app.quality.listing import Order
from app.quality.tallying import tally_next
from app.records.tables.studies import Mode
from tests.support.databases import on_both_engines
from tests.support.procedures import log, page_of
from tests.support.studies import arrive, launch, session_cookie

pytestmark = pytest.mark.usefixtures("stimuli")


@on_both_engines
def test_the_list_is_sorted_paged_and_kept_to_one_mode(admin, database):
    study = launch(database)
    people = [arrive(admin, database, study) for _ in range(3)]
    for person, pastes, stop_at in zip(people, (1, 2, 0), (None, 1, None), strict=True):
        person.play(stop_at=stop_at)
        for key in range(pastes):
            log(admin, person, 0, key)
    arrive(admin, database, study, Mode.SIMULATED)
    tally_next(database)

    def ids(**query):
        listing = admin.get("/api/studies/study/participants", params=query).json()
        return listing["total"], [each["id"] for each in listing["participants"]]

    assert ids() == (3, [3, 2, 1])
    assert ids(sort="pastes", page_size=2) == (3, [2, 1])
    assert ids(sort="pastes", page_size=2, page=2) == (3, [3])
    assert ids(sort="answered", descending=False) == (3, [2, 1, 3])
    assert ids(sort="minutes", descending=False)[1][-1] == 2
    assert ids(status="active") == (1, [2])
    assert ids(excluded=True) == (0, [])
    assert ids(mode="simulated") == (1, [4])
    for order in get_args(Order):
        assert page_of(people[0]) in admin.get(f"/studies/study/participants?sort={order}").text
    assert "3–3 of 3" in admin.get("/studies/study/participants?page_size=2&page=2").text
    assert admin.get("/studies/study/participants?sort=token").status_code == 422
    assert "are simulated" in admin.get("/studies/study/participants?mode=simulated").text


def test_analysts_see_no_recruiter_id_and_change_nothing(admin, database):
    study = launch(database)
    person = arrive(admin, database, study, participant="WORKER77")
    person.play()
    pages = ["/studies/study/participants", page_of(person)]
    pages += [f"/api{path}" for path in pages]
    assert all("WORKER77" in admin.get(path).text for path in pages)

    admin.cookies.update(session_cookie(database, "analyst", studies=[study]))
    for path in pages:
        shown = admin.get(path)
        assert shown.is_success
        assert "WORKER77" not in shown.text
        assert person.token not in shown.text
    decision = {"excluded": True, "reason": "No"}
    assert admin.put(f"/api{page_of(person)}/exclusion", json=decision).status_code == 403
    search = {"recruiter_id": "WORKER77"}
    assert admin.post("/api/studies/study/participants/find", json=search).status_code == 403


def test_a_participant_is_reached_only_through_their_own_study(client, database):
    person = arrive(client, database, launch(database))
    other = launch(database, name="other")
    client.cookies.update(session_cookie(database, "experimenter", studies=[other]))
    path = f"/api/studies/other/participants/{person.schedule.assignment_id}"
    assert client.get(path).status_code == 404
    assert client.put(f"{path}/exclusion", json={"excluded": False}).status_code == 404
