import json
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.participation.screens.sequence import screens_of
from flaplab.errors import InputError
from tests.support.databases import on_both_engines
from tests.support.procedures import CHECK, EVERYTHING, QUESTIONS, answer, page_of, reply
from tests.support.studies import arrive, design, knock, launch, link


@pytest.fixture
def enter(client, database, stimuli):
    def entered(**procedure):
        return arrive(client, database, launch(database, participants=1, procedure=procedure))

    return entered


@pytest.fixture
def place_is_open(client, database):
    def is_open(person):
        return knock(client, link(database, SimpleNamespace(id=person.schedule.version.study_id)))

    return lambda person: is_open(person).is_success


@on_both_engines
def test_every_screen_simulates_itself(admin, enter):
    person = enter(**EVERYTHING)
    progress = person.play()
    assert progress["status"] == "completed"
    assert "<em>context</em>" in progress["ending"]["debriefing"]
    screens = admin.get(f"/api{page_of(person)}").json()["screens"]
    keys = [screen["screen"] for screen in screens]
    opening = ["consent", "equipment", "instructions", "comprehension", "calibration", "ready"]
    assert keys == [*opening, "attention-1", "break-1", "questionnaire"]
    assert not any(screen["passed"] is False for screen in screens)


def test_declining_frees_the_place_and_gives_no_code(client, enter, place_is_open):
    person = enter(consent="May we?")
    assert reply(client, person, {"agreed": "no"}).status_code == 422
    assert not place_is_open(person)
    progress = reply(client, person, {"agreed": False}).json()
    assert (progress["status"], progress["ending"]["hand_back"]["code"]) == ("declined", None)
    assert place_is_open(person)


def test_no_screen_can_be_skipped(client, enter):
    person = enter(consent="May we?")
    assert client.put(f"{person.api}/screens/instructions/0", json={}).status_code == 409
    click = {"x": 1, "y": 1, "time_ms": 1}
    assert client.put(f"{person.api}/trials/0/actions/0", json=click).status_code == 409


@pytest.mark.parametrize(
    ("second", "status"), [("An object", "active"), ("A word", "screened_out")]
)
def test_comprehension_gives_two_tries(client, enter, place_is_open, second, status):
    person = enter(comprehension=[CHECK], instructions="Guess the **object**.")
    content = reply(client, person).json()["screen"]["content"]
    assert "<strong>object</strong>" in content["html"]
    assert content["questions"] == [{"question": CHECK["question"], "options": CHECK["options"]}]
    for malformed in ([], ["Neither"], [1]):
        assert reply(client, person, {"answers": malformed}).status_code == 422
    for _ in range(2):  # a resent try is not the second one
        first = client.put(f"{person.api}/screens/comprehension/0", json={"answers": ["A word"]})
        assert first.json()["screen"]["attempt"] == 1
        assert first.json()["screen"]["content"] == content
    assert reply(client, person, {"answers": [second]}).json()["status"] == status
    assert place_is_open(person) == (status == "screened_out")


def test_giving_up_on_the_requirements_frees_the_place(client, enter, place_is_open):
    person = enter(requirements={"phone": False})
    found = {"device": "phone", "window_width": 390, "window_height": 700}
    assert reply(client, person, found).json()["status"] == "screened_out"
    assert place_is_open(person)


@given(st.integers(1, 200), st.integers(1, 20), st.integers(0, 5), st.integers(0, 2**31))
def test_attention_checks_are_seeded_and_spread_among_the_real_trials(
    trials, count, practice, seed
):
    study = design(trials=trials, procedure={"attention_checks": count, "break_every": 7})
    screens = screens_of(study, practice, seed)
    assert screens == screens_of(study, practice, seed)
    assert len({screen.key for screen in screens}) == len(screens)
    places = [screen.before for screen in screens if screen.kind == "attention"]
    assert len(places) == count
    assert practice < places[0] <= places[-1] <= practice + trials
    if count < trials:
        assert all(a < b for a, b in pairwise([*places, practice + trials]))
    breaks = [screen.before - practice for screen in screens if screen.key.startswith("break")]
    assert breaks == list(range(7, trials, 7))


def test_participants_meet_their_checks_at_different_places():
    study = design(trials=50, procedure={"attention_checks": 1})
    assert len({screens_of(study, 0, seed)[-1].before for seed in range(30)}) > 10


def test_the_code_waits_for_a_valid_questionnaire(admin, enter):
    person = enter(questionnaire=QUESTIONS)
    reply(admin, person)
    for position in range(3):
        answer(admin, person, position)
    assert admin.get(person.api).json()["ending"] is None
    faults = [{"age": value} for value in (None, 17, "30", True, 10**400)]
    faults += [{"hand": "Both"}, {"effort": 8}, {"effort": 1.5}, {"other": 1}]
    faults += [{"remarks": 3}, {"remarks": "x" * 2001}]
    for fault in faults:
        assert reply(admin, person, {"answers": {"age": 30} | fault}).status_code == 422, fault
    answers = {"age": 30, "effort": 7, "remarks": ' =1+1, "שלום"\n🐕\0\ud83d '}
    progress = admin.put(
        f"{person.api}/screens/questionnaire/0",
        content=json.dumps({"answers": answers}),
        headers={"Content-Type": "application/json"},
    ).json()
    assert progress["ending"]["hand_back"]["code"]
    kept = admin.get(f"/api{page_of(person)}").json()["screens"][-1]["reply"]
    assert kept == {"age": 30, "hand": None, "effort": 7, "remarks": '=1+1, "שלום"\n🐕'}


def test_an_implausible_calibration_is_tried_again_and_never_ends_the_study(client, enter):
    person = enter(calibration=True)
    reply(client, person)
    measures = {"card_px": 340, "blind_spot_px": [70] * 5, "pixel_ratio": 1}
    measures |= {"screen_width": 1920, "screen_height": 1080}
    shown = [reply(client, person, {"measures": measures}).json() for _ in range(3)]
    assert [each["screen"]["key"] for each in shown] == ["calibration", "calibration", "ready"]
    assert shown[-1]["calibrated_screen"] is None


@pytest.mark.parametrize(
    ("procedure", "message"),
    [
        ({"comprehension": [CHECK | {"answer": "No"}]}, r"comprehension\[1\]: the answer 'No'"),
        ({"comprehension": [CHECK | {"options": ["a", "A"]}]}, r"\]\.options: each option"),
        ({"questionnaire": QUESTIONS[:1] * 2}, "two questions are named 'age'"),
        ({"questionnaire": [QUESTIONS[1] | {"options": ["a"]}]}, "at least two options"),
        ({"questionnaire": [QUESTIONS[1] | {"kind": "text"}]}, "options does nothing"),
        ({"questionnaire": [QUESTIONS[2] | {"maximum": 10**30}]}, "2 to 11 points"),
        ({"questionnaire": [QUESTIONS[0] | {"maximum": 3}]}, "minimum is above maximum"),
        ({"requirements": {"desktop": False, "tablet": False, "phone": False}}, "at least one"),
    ],
)
def test_a_faulty_procedure_is_refused_by_name(procedure, message):
    with pytest.raises(InputError, match=message):
        design(procedure=procedure)
