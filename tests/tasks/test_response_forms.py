"""Choices and confidence ratings, from the study file to the export and the methods."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from app.recruiting.dues import correct_answers
from app.results.reporting import write_report
from app.trials.scoring.lab_names import naming_answers
from app.trials.scoring.queue import read_queue
from flaplab.errors import InputError
from tests.support.photographs import CATEGORIES, import_test_set
from tests.support.results import Oracle, answer_trials, exported, install_oracle, let_oracle_play
from tests.support.studies import DISPLAY, arrive, design, launch

ONE_CLICK = {"flap": {"clicks": [1]}}
NO_CLICK = {"flap": {"clicks": [0]}}


def methods_of(database, folder):
    write_report(database, name="study", folder=folder)
    return (folder / "methods.txt").read_text("utf-8")


@pytest.mark.parametrize("task", ["flap", "naming", "timed"])
def test_simulated_people_answer_in_every_form(client, database, stimuli, tmp_path, task):
    forms = {"choices": ["typed", 4, "all"], "confidence_points": [0, 5]}
    own = {"flap": ONE_CLICK, "timed": {"timed": {"exposures_ms": [200]}}}.get(task, {})
    study = launch(database, task=task, trials=6, response=forms, viewing={"width": 64}, **own)
    person = arrive(client, database, study)
    assert person.play()["status"] == "completed"
    rows = exported(database, tmp_path)["trials"].sort_values("position")
    assert len(rows) == 6
    for row, trial in zip(
        rows.astype(object).fillna(-1).itertuples(), person.schedule.trials, strict=True
    ):
        form = trial.response
        assert row.chance == pytest.approx({"typed": -1, "4": 1 / 4, "all": 1 / 6}[form.choices])
        assert row.options == ("|".join(trial.offered) if form.count else -1)
        assert row.confidence in ((0, 0.25, 0.5, 0.75, 1) if form.confidence_points else (-1,))
        assert row.correct == (row.answer == row.category) or not form.is_choice


def test_what_is_sent_does_not_mark_the_answer(client, database, stimuli):
    study = launch(database, trials=12, participants=30, response={"choices": 4}, **NO_CLICK)
    places, by_stimulus = Counter(), {}
    for _ in range(30):
        person = arrive(client, database, study)
        sent = client.get(f"{person.api}/trials").json()
        for told, trial in zip(sent["trials"], person.schedule.trials, strict=True):
            offer = sent["offers"][told["response"]["offer"]]
            names = [option["name"] for option in offer]
            assert offer == [{"name": name, "label": name} for name in names]
            assert not re.search("|".join(CATEGORIES), json.dumps(told))
            assert by_stimulus.setdefault(trial.stimulus.id, set(names)) == set(names)
            places[names.index(trial.stimulus.category)] += 1
    assert [places[place] for place in range(4)] == pytest.approx([90] * 4, abs=25)


def test_the_server_refuses_what_was_not_offered(client, database, stimuli):
    study = launch(database, response={"choices": 2, "confidence_points": 3}, **NO_CLICK)
    person = arrive(client, database, study)
    person.play(stop_at=0)
    offered = person.schedule.trials[0].offered
    good = DISPLAY | {"answer": offered[0], "rt_ms": 1, "confidence": 0.5, "confidence_rt_ms": 1}

    def send(**changes):
        return client.put(f"{person.api}/trials/0/response", json=good | changes)

    for answer in min(set(CATEGORIES) - set(offered)), offered[0].upper(), "":
        assert "one of this trial's options" in send(answer=answer).json()["detail"]
    for confidence in 0.4, 2, None:
        assert send(confidence=confidence).json()["detail"].startswith("confidence:")
    assert send(chance=1).status_code == 422
    assert send().json() == {"repeat": False}


def test_staff_see_a_trials_options_and_rating(admin, database, stimuli):
    study = launch(database, response={"choices": 3, "confidence_points": 2}, **NO_CLICK)
    person = arrive(admin, database, study)
    offered = person.schedule.trials[0].offered
    answer_trials(admin, person, offered[:1], confidence=1, confidence_rt_ms=5)
    page = admin.get(f"/studies/study/trials/{person.schedule.trial_ids[0]}").text
    assert f"options: {', '.join(offered)}" in page
    assert "confidence 1.00" in page


def test_a_distractor_is_wrong_although_it_would_be_accepted_if_typed(client, database, tmp_path):
    import_test_set(database, categories=("couch", "sofa"))
    study = launch(database, trials=4, response={"choices": ["typed", 2]}, **NO_CLICK)
    person = arrive(client, database, study)
    other = {"couch": "sofa", "sofa": "couch"}
    answer_trials(client, person, [other[t.stimulus.category] for t in person.schedule.trials])
    rows = exported(database, tmp_path)["trials"]
    chosen = rows[rows["chance"].notna()]
    assert (chosen["correct"].tolist(), set(chosen["rule"])) == ([0, 0], {"choice"})
    assert chosen["answer_category"].tolist() == chosen["answer"].tolist()
    assert rows["correct"].sum() == 2
    with database.read() as connection:
        own = person.schedule.assignment_id
        assert correct_answers(connection, study.design, [own])[own] == 2


def test_chosen_names_reach_neither_review_nor_the_accepted_names(client, database, stimuli):
    study = launch(database, task="naming", viewing={}, response={"choices": "all"})
    person = arrive(client, database, study)
    person.play(stop_at=0)
    for position in range(3):
        response = DISPLAY | {"answer": "dog", "rt_ms": 1}
        client.put(f"{person.api}/trials/{position}/response", json=response).raise_for_status()
    queue = read_queue(database, study="study", admin="a", mode="live", second_opinion=False)
    assert queue.waiting == 0
    with database.read() as connection:
        assert not naming_answers(connection, "study")


@pytest.fixture
def with_probabilities(monkeypatch):
    """The oracle always guesses zebra, and has the right name second."""
    play = Oracle._play

    def ranked(self, trial):
        right, steps = self.hidden[trial.scene.sharp.tobytes()], trial.budget + 1
        shares = dict.fromkeys(CATEGORIES, 0.02) | {"zebra": 0.76, right: 0.14}
        return replace(play(self, trial), guesses=["zebra"] * steps, probabilities=[shares] * steps)

    monkeypatch.setattr(Oracle, "_play", ranked)


@pytest.mark.usefixtures("with_probabilities")
def test_a_model_picks_among_the_options_that_people_had(client, database, stimuli, tmp_path):
    install_oracle(database)
    forms = {"choices": ["typed", 4], "confidence_points": 5}
    study = launch(database, trials=4, models=["oracle"], response=forms, **ONE_CLICK)
    arrive(client, database, study).play()
    let_oracle_play(database, study)
    tables = exported(database, tmp_path / "export")
    rows = tables["trials"]
    models = rows[rows["observer"] != "human"]
    free, chosen = models[models["chance"].isna()], models[models["chance"] == 0.25]
    assert set(chosen["observer"]) == {"oracle", "oracle-humanclick"}
    assert set(zip(free["answer"], free["confidence"], strict=True)) == {("zebra", 0.76)}
    assert set(zip(chosen["correct"], chosen["confidence"], strict=True)) == {(1, 0.7)}
    sets = rows.dropna(subset="options").assign(
        set=lambda r: r.options.str.split("|").map(frozenset)
    )
    assert set(sets.groupby("stimulus")["set"].nunique()) == {1}

    given = tables["probabilities"]
    assert len(given) == (12 + 2) * (7 + 4)  # each stimulus and replay, typed and chosen
    assert given["probability"].sum() == pytest.approx(2 * (12 + 2))
    methods = methods_of(database, tmp_path / "report")
    assert "typed the name in their own words or chose the name among 4 options" in methods
    assert "confidence on a scale of 5 points" in methods
    assert "picked among the same ones by its probabilities" in methods


def test_a_model_without_probabilities_keeps_its_guess(client, database, stimuli, tmp_path):
    install_oracle(database)
    study = launch(database, models=["oracle"], response={"choices": 3}, flap={"clicks": [1, 4]})
    let_oracle_play(database, study)
    rows = exported(database, tmp_path)["trials"]
    assert rows.groupby("click_budget")["correct"].mean().to_dict() == {1: 0, 4: 1}
    assert set(rows.loc[rows["click_budget"] == 1, "answer"]) == {"zebra"}
    assert rows["confidence"].isna().all()


def test_a_name_in_the_studys_language_is_right(client, database, stimuli, tmp_path):
    study = launch(database, language="zh", **NO_CLICK)
    person = arrive(client, database, study)
    names = [study.design.label(each.stimulus.category) for each in person.schedule.trials]
    assert not any(map(str.isascii, names))
    answer_trials(client, person, [*names[:2], "长颈鹿"])
    rows = exported(database, tmp_path / "export")["trials"]
    assert rows["correct"].tolist() == [1, 1, 0]
    assert rows["answer_category"].iloc[2] == "giraffe"


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"response": {"choices": 1}}, "response.choices: must be 'typed', '2'"),
        ({"response": {"confidence_points": 1}}, "response.confidence_points: a scale has 2 to 9"),
        (
            {"task": "expectation", "response": {"choices": 4}},
            "response: the expectation task asks",
        ),
    ],
)
def test_a_form_that_makes_no_sense_is_refused(fields, fault):
    with pytest.raises(InputError, match=fault):
        design(**fields)


@pytest.mark.parametrize(
    ("categories", "fields", "fault"),
    [
        (("cup", "dog"), {}, "only 2 categories, too few for 3 options"),
        (("cup", "Cup", "CUP", "dog", "car", "tv"), {}, "is the answer to 6 of the 12 stimuli"),
        (CATEGORIES, {"language": {"categories": {"cup": "Dog"}}}, "would both be offered as"),
    ],
)
def test_options_that_would_not_be_fair_are_refused(database, categories, fields, fault):
    import_test_set(database, categories=categories)
    with pytest.raises(InputError, match=fault):
        launch(database, response={"choices": 3}, **fields)
