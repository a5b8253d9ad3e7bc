import re

import pytest

from app.records.tables.studies import Mode
from app.results import trial_routes
from tests.support.databases import on_both_engines
from tests.support.photographs import import_test_set
from tests.support.results import (
    CLICKS,
    answer_trials,
    change_assignment,
    install_oracle,
    let_oracle_play,
)
from tests.support.studies import DISPLAY, arrive, launch


@pytest.fixture
def study(database, stimuli):
    install_oracle(database)
    return launch(database, models=["oracle"], trials=4, procedure={"show_results": True})


def listed(client, query=""):
    page = client.get(f"/studies/study/trials?{query}").text
    return [int(id_) for id_ in re.findall(r"/trials/(\d+)", page)], page


@on_both_engines
def test_a_trial_shows_each_observers_clicks_guesses_and_attention(database, admin, study):
    person = arrive(admin, database, study)
    answer_trials(admin, person, ["zebra"] * 4)
    place = [trial.condition.id for trial in person.schedule.trials].index(4)
    path = f"/api/studies/study/trials/{person.schedule.trial_ids[place]}"
    assert [run["waiting"] for run in admin.get(path).json()["runs"]] == [False, True, True]

    let_oracle_play(database, study)
    trial = admin.get(path).json()
    human, own, replay = trial["runs"]
    assert tuple(trial["flap"]) == person.schedule.trials[place].flap
    assert human["clicks"] == replay["clicks"] == [[0, 1], [11, 12], [22, 23], [33, 34]]
    assert human["guesses"] == [{"text": "zebra", "correct": False, "outcome": None}]
    assert own["clicks"] == CLICKS[:4]
    assert [guess["correct"] for guess in own["guesses"]] == [False] * 4 + [True]
    assert own["attention"][0] == [[0, 85], [170, 255]]
    assert len(own["attention"]) == len(replay["attention"]) == 4
    assert admin.get(path.removeprefix("/api")).status_code == 200


@on_both_engines
def test_the_list_filters_pages_and_keeps_answers_as_text(database, admin, study, monkeypatch):
    person = arrive(admin, database, study)
    answer_trials(admin, person, ["<b>bold</b>", "b", "c"])
    arrive(admin, database, study, Mode.PILOT).play()
    ids, trials = person.schedule.trial_ids[:3], person.schedule.trials

    found, page = listed(admin, "category=&condition=&assignment=")
    assert found == ids[::-1]
    assert "&lt;b&gt;bold" in page
    assert listed(admin, f"condition={trials[1].condition.id}")[0] == [ids[1]]
    assert listed(admin, f"stimulus={trials[2].stimulus.id}")[0] == [ids[2]]
    assert ids[0] in listed(admin, f"category={trials[0].stimulus.category}")[0]
    assert listed(admin, "category=unicorn")[0] == listed(admin, "assignment=99")[0] == []
    assert admin.get(f"/studies/study/trials?assignment={10**30}").status_code == 422

    monkeypatch.setattr(trial_routes, "PAGE_SIZE", 2)
    found, page = listed(admin)
    older = re.search(r"before=\d+", page)[0]
    assert found + listed(admin, older)[0] == ids[::-1]


def test_a_model_goes_by_its_title_and_its_training_pictures_are_marked(database, admin, stimuli):
    install_oracle(database, trained_on=stimuli[:1])
    person = arrive(admin, database, launch(database, models=["oracle"], trials=len(stimuli)))
    person.play()
    change_assignment(database, person, excluded=True)
    _, page = listed(admin)
    assert "<th>Oracle</th>" in page
    assert page.count(">trained on it<") == 2
    assert page.count(">excluded<") == len(stimuli)
    for id_, trial in zip(person.schedule.trial_ids, person.schedule.trials, strict=True):
        runs = admin.get(f"/api/studies/study/trials/{id_}").json()["runs"][1:]
        seen = trial.stimulus.id == stimuli[0].id
        assert [(run["title"], run["trained_on"]) for run in runs] == [("Oracle", seen)] * 2


def test_a_study_gives_only_its_own_trials_and_pictures(database, admin, study, stimuli):
    foreign = import_test_set(database, "other", 3, seed=5)
    person = arrive(admin, database, launch(database, name="other", stimuli="other"))
    assert admin.get(f"/studies/study/trials/{person.schedule.trial_ids[0]}").status_code == 404
    assert admin.get(f"/studies/other/trials/{person.schedule.trial_ids[0]}").status_code == 200
    assert admin.get(f"/studies/study/stimuli/{foreign[0].id}/lifted.png").status_code == 404
    assert admin.get(f"/studies/study/stimuli/{stimuli[0].id}/lifted.png").status_code == 200


def test_flaps_are_lifted_only_for_their_own_finished_visitor(database, client, study):
    def statuses(person, secret=None):
        headers = {"X-Secret": secret or person.secret}
        paths = (f"{person.api}/results{below}" for below in ("", "/0/lifted.png"))
        return {client.get(path, headers=headers).status_code for path in paths}

    person = arrive(client, database, study)
    person.play(stop_at=3)
    assert statuses(person) == {403}
    person.play()
    assert statuses(person) == {200}
    assert statuses(person, "0" * 32) == {403}
    elsewhere = arrive(client, database, launch(database, name="closed"))
    elsewhere.play()
    assert statuses(elsewhere) == {403}

    def results():
        return client.get(f"{person.api}/results", headers={"X-Secret": person.secret}).json()

    assert "No worker is running" in results()["behind"]["oracle"]
    let_oracle_play(database, study)
    assert results()["behind"] == {}
    assert "stimulus" not in results()["trials"][0]
    hidden = [trial.stimulus.category for trial in person.schedule.trials]
    assert [trial["category"] for trial in results()["trials"]] == hidden


def test_paging_keeps_a_filter_of_no_clicks(database, admin, stimuli, monkeypatch):
    monkeypatch.setattr(trial_routes, "PAGE_SIZE", 1)
    arrive(admin, database, launch(database, trials=4, flap={"clicks": [0, 1]})).play()
    assert "condition=0" in re.search(r'href="([^"]*)">Older', listed(admin, "condition=0")[1])[1]


def test_interrupted_showings_and_surplus_people_are_marked(database, admin, stimuli):
    study = launch(database, task="timed", participants=1)
    late = arrive(admin, database, study)
    late.play(stop_at=0)
    admin.put(f"{late.api}/trials/0/actions/0", json={"time_ms": 0})
    lost = DISPLAY | {"rt_ms": 1, "interrupted": True, "interruption": "lost"}
    assert admin.put(f"{late.api}/trials/0/response", json=lost).is_success
    late.leave()
    arrive(admin, database, study).play()
    late.play()
    own = late.schedule

    def page(below):
        return admin.get(f"/studies/study/{below}").text

    for below in ("trials", f"trials/{own.trial_ids[0]}", f"participants/{own.assignment_id}"):
        assert page(below).count(">interrupted") == 1
    for below in ("participants", f"participants/{own.assignment_id}"):
        assert page(below).count(">surplus<") == 1
    assert "Fixations and answers" in page(f"analysis/stimuli/{own.trials[1].stimulus.id}")
