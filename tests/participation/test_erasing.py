"""Plants a word in all that a person gives, removes the person, and looks for it everywhere."""

import pytest
from sqlalchemy import MetaData, select

from app.quality import tallying
from app.records.tables.scoring import decisions
from tests.support.databases import on_both_engines
from tests.support.procedures import QUESTIONS, answer, count_rows, page_of, reply, withdraw
from tests.support.results import exported, install_oracle, let_oracle_play
from tests.support.studies import arrive, launch

pytestmark = pytest.mark.usefixtures("stimuli")

WORD = "zorblatt"


@pytest.fixture(autouse=True)
def _no_reads_in_the_background(monkeypatch):
    monkeypatch.setattr(tallying, "PAUSE_SECONDS", 3600)


def review(admin, stimulus, word, verdict, study="study"):
    ruling = {"stimulus": stimulus.id, "answer": word, "verdict": verdict}
    admin.post(f"/api/studies/{study}/review", json=ruling).raise_for_status()


def erase(admin, person):
    admin.post(f"/api{page_of(person)}/erase").raise_for_status()


def places_of(word, admin, database, folder, studies):
    """Tables are found by reflection, and files by walking, so new ones are searched too."""
    texts = {}
    for name in studies:
        exported(database, folder / name, name)
        for page in ("review/decisions", "trials", "participants"):
            texts[f"{name}/{page}"] = admin.get(f"/studies/{name}/{page}").raise_for_status().text
    for page in ("/audit", "/names"):
        texts[page] = admin.get(page).raise_for_status().text
    stored = MetaData()
    with database.read() as connection:
        stored.reflect(connection)
        for name, table in stored.tables.items():
            texts[name] = repr([tuple(row) for row in connection.execute(select(table))])
    for path in (*database.settings.home.rglob("*"), *folder.rglob("*")):
        if path.is_file() and not path.name.endswith("-shm"):
            texts[f"{path.parent.name}/{path.name}"] = path.read_bytes().decode("latin-1")
    return {place for place, text in texts.items() if word.lower() in text.lower()}


@on_both_engines
@pytest.mark.parametrize("leave", [erase, withdraw])
def test_no_word_of_theirs_stays_anywhere(admin, database, tmp_path, leave):
    study = launch(database, trials=3, procedure={"questionnaire": QUESTIONS[-1:]})
    for name in ("open", "closed"):
        arrive(admin, database, launch(database, name=name, trials=12)).play()
    person = arrive(admin, database, study)
    person.play(stop_at=0)
    for position, verdict in enumerate(["target", "category", "reject"]):
        answer(admin, person, position, f"The {WORD.title()} {'xyz'[position] * 5}!")
        stimulus = person.schedule.trials[position].stimulus
        review(admin, stimulus, f"{WORD} {'xyz'[position] * 5}", verdict)
    reply(admin, person, {"answers": {"remarks": f"I am {WORD}"}}).raise_for_status()
    admin.put(f"/api{page_of(person)}/exclusion", json={"excluded": True, "reason": WORD})
    admin.put("/api/studies/closed/state", json={"state": "closed"}).raise_for_status()
    where = admin, database, tmp_path / "out", ["study", "open", "closed"]
    expected = {"decisions", "screen_replies", "open/review/decisions", "closed/names.csv"}
    assert places_of(WORD, *where) >= expected

    leave(admin, person)
    assert places_of(WORD, *where) == set()


@on_both_engines
def test_nothing_that_an_erased_person_knows_finds_them(admin, database, tmp_path):
    person = arrive(admin, database, launch(database), participant=WORD)
    code = person.play()["ending"]["hand_back"]["code"]
    withdraw(admin, person)
    assert admin.post("/api/participants/find", json={"recruiter_id": code}).json()
    erase(admin, person)
    for known in (WORD, code):
        assert admin.post("/api/participants/find", json={"recruiter_id": known}).json() == []
        assert places_of(known, admin, database, tmp_path / "out", ["study"]) == set()


@on_both_engines
def test_a_decision_goes_with_the_last_answer_that_it_covers(admin, database):
    study = launch(database, trials=12)
    first, second = arrive(admin, database, study), arrive(admin, database, study)
    target = first.schedule.trials[0].stimulus
    others = [trial.stimulus for trial in second.schedule.trials]
    alike = next(each for each in others if each.category == target.category and each != target)
    first.play(stop_at=0)
    answer(admin, first, 0, WORD)
    second.play(stop_at=others.index(alike))
    answer(admin, second, others.index(alike), WORD.upper())
    review(admin, target, WORD, "category")
    unrelated = next(each for each in others if each.category != target.category)
    review(admin, unrelated, WORD, "reject")

    erase(admin, first)
    assert count_rows(database, decisions) == 2
    erase(admin, second)
    with database.read() as connection:
        assert connection.scalars(select(decisions.c.stimulus_id)).all() == [unrelated.id]


def test_a_decision_on_a_word_that_a_model_gave_too_stays(admin, database):
    install_oracle(database)
    study = launch(database, models=["oracle"])
    let_oracle_play(database, study)
    person = arrive(admin, database, study)
    person.play(stop_at=0)
    answer(admin, person, 0, "zebra")
    review(admin, person.schedule.trials[0].stimulus, "zebra", "target")
    erase(admin, person)
    assert count_rows(database, decisions) == 1
