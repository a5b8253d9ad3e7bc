from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from app.participation.saving import Save, Saved, save_all
from app.records.tables.accounts import audit_log
from app.records.tables.participation import actions, responses, screen_replies
from app.records.tables.quality import events, exclusions
from app.records.tables.recruiting import identities
from app.records.tables.worker import replays
from app.tasks.interface import Action
from flaplab.errors import ConflictError, InputError
from tests.support.databases import on_both_engines
from tests.support.procedures import EVERYTHING, count_rows, log, page_of, withdraw
from tests.support.results import install_oracle, let_oracle_play
from tests.support.studies import arrive, knock, launch, link, session_cookie

pytestmark = pytest.mark.usefixtures("stimuli")

DATA = (actions, responses, screen_replies, events, replays, exclusions)


@on_both_engines
def test_closing_the_tab_keeps_the_data_and_only_withdrawing_removes_it(admin, database):
    install_oracle(database)
    study = launch(database, participants=1, procedure=EVERYTHING, models=["oracle"])
    person = arrive(admin, database, study, participant="P1")
    person.play(stop_at=2)
    log(admin, person, 1, "a")
    let_oracle_play(database, study)
    for excluded in (True, False):
        decision = {"excluded": excluded, "reason": "Typed “dog”"}
        admin.put(f"/api{page_of(person)}/exclusion", json=decision)

    person.leave()  # as the idle time does after a tab is closed
    left = admin.get(f"/api{page_of(person)}").json()
    assert (left["status"], left["answered"]) == ("abandoned", 2)
    assert all(count_rows(database, table) for table in DATA)

    person.play(stop_at=2)
    assert [withdraw(admin, person).status_code for _ in range(2)] == [204, 204]
    assert not any(count_rows(database, table) for table in DATA)
    progress = admin.get(person.api).json()
    assert (progress["status"], progress["ending"]["hand_back"]["code"]) == ("withdrawn", None)
    assert knock(admin, link(database, study), participant="P1").json()["token"] == person.token
    assert arrive(admin, database, study).play()["status"] == "completed"
    assert "their answers were deleted" in admin.get(page_of(person)).text


def test_a_recruiter_id_is_not_enough_to_withdraw(client, database):
    study = launch(database, procedure=EVERYTHING)
    owner = arrive(client, database, study, participant="P1")
    owner.play()
    other = arrive(client, database, study, participant="P1")
    assert other.token == owner.token
    assert withdraw(client, other).status_code == 403
    assert client.post(f"{other.api}/withdraw").status_code == 422
    assert count_rows(database, responses) == 3
    assert "simulated" not in client.get(other.api).text  # their questionnaire's remark


def test_withdrawing_after_the_end_keeps_the_code_and_reopens_the_place(client, database):
    study = launch(database, participants=1)
    person = arrive(client, database, study)
    code = person.play()["ending"]["hand_back"]["code"]
    assert knock(client, link(database, study)).status_code == 409
    withdraw(client, person)
    assert client.get(person.api).json()["ending"]["hand_back"]["code"] == code
    assert knock(client, link(database, study)).is_success


def test_a_linked_study_still_avoids_the_photographs_of_someone_who_withdrew(client, database):
    first = arrive(client, database, launch(database, trials=4), participant="P1")
    first.play()
    withdraw(client, first)
    linked = launch(database, name="next", trials=4, linked=["study"])
    second = arrive(client, database, linked, participant="P1")
    seen = [{trial.stimulus.picture for trial in each.schedule.trials} for each in (first, second)]
    assert seen[0].isdisjoint(seen[1])


@on_both_engines
def test_a_late_save_is_refused_and_the_rest_of_its_batch_is_stored(client, database):
    study = launch(database)
    gone, staying = arrive(client, database, study), arrive(client, database, study)
    gone.play(stop_at=1)
    staying.play(stop_at=0)
    withdraw(client, gone)
    click = Action(x=1, y=1, time_ms=1)
    saves = [
        Save(gone.schedule, 0, click),
        Save(staying.schedule, 0, click),
        Save(gone.schedule, 1, click),
    ]
    assert list(map(type, save_all(database, saves))) == [ConflictError, Saved, ConflictError]
    assert log(client, gone, 0, "late").status_code == 409
    assert client.put(f"{gone.api}/screens/instructions/0", json={}).status_code == 409


@on_both_engines
def test_withdrawals_that_race_with_saves_leave_nothing_behind(client, database):
    study = launch(database, trials=6, flap={"clicks": [2]})
    people = [arrive(client, database, study) for _ in range(6)]
    for person in people:
        person.play(stop_at=1)

    def play(person):
        try:
            return person.play()["status"]
        except InputError as refusal:
            return "refused" if " 409 " in str(refusal) else str(refusal)

    with ThreadPoolExecutor(len(people)) as pool:
        playing = pool.map(play, people)
        assert all(withdraw(client, person).is_success for person in people[:4])
        outcomes = list(playing)
    assert set(outcomes[:4]) <= {"refused", "withdrawn", "completed"}
    assert outcomes[4:] == ["completed"] * 2
    assert (count_rows(database, responses), count_rows(database, actions)) == (12, 24)


@on_both_engines
def test_a_person_is_found_by_what_they_know(admin, database):
    nameless = arrive(admin, database, launch(database))
    code = nameless.play()["ending"]["hand_back"]["code"]
    course = launch(database, name="course", recruiting={"recruiter": "sona"})
    arrive(admin, database, course, survey_code="48151")
    for typed, studies in ((code.lower(), ["study"]), ("48151", ["course"]), ("%", [])):
        found = admin.post("/api/participants/find", json={"recruiter_id": typed}).json()
        assert [each["study"] for each in found] == studies


@on_both_engines
def test_an_admin_finds_and_erases_a_person(admin, database):
    studies = [launch(database, name=name) for name in ("one", "two")]
    first, second = (arrive(admin, database, study, participant="Ab12") for study in studies)
    first.play()
    found = admin.post("/api/participants/find", json={"recruiter_id": " aB12 "}).json()
    assert [each["study"] for each in found] == ["one", "two"]
    assert page_of(second) in admin.post("/participants/find", data={"recruiter_id": "ab12"}).text

    assert "An admin erased" in admin.post(f"{page_of(first)}/erase").text
    assert admin.post(f"/api{page_of(first)}/erase").status_code == 204
    assert (count_rows(database, identities), count_rows(database, responses)) == (1, 0)
    assert (
        knock(admin, link(database, studies[0]), participant="Ab12").json()["token"] == first.token
    )
    assert admin.get(first.api).json()["ending"]["hand_back"]["code"] is None
    with database.read() as connection:
        logged = " ".join(connection.scalars(select(audit_log.c.action)))
    assert "Erased participant" in logged
    assert "ab12" not in logged.lower()

    admin.cookies.update(session_cookie(database, "experimenter", studies=studies))
    assert admin.post(f"/api{page_of(second)}/erase").status_code == 403
    assert admin.post("/api/participants/find", json={"recruiter_id": "Ab12"}).status_code == 403
    own = admin.post("/studies/two/participants/find", data={"recruiter_id": "Ab12"})
    assert page_of(second) in own.text
