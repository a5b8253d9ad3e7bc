"""Scores change when a person changes the names or asks for rescoring, and at no other time."""

import json
from dataclasses import replace

import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

from app.cli.main import build_cli
from app.participation.leaving import withdraw
from app.records.tables import metadata
from app.records.tables.scoring import scores
from app.records.tables.studies import State
from app.review import rescoring
from app.studies.service import set_state
from app.trials.scoring import lab_names, scorer, storing
from app.trials.scoring.storing import store_scores
from flaplab.answers import MATCHER_VERSION, match, matching
from tests.review.test_review import give, rule
from tests.support.databases import on_both_engines
from tests.support.photographs import import_test_set
from tests.support.results import change_assignment, exported, install_oracle, let_oracle_play
from tests.support.studies import launch

RESCORING = "/api/studies/study/rescoring"


@pytest.fixture
def cups(database):
    return import_test_set(database, photographs=2, categories=["cup"])


@pytest.fixture
def study(database, cups, admin):
    """Three people gave each cup one answer each, and a model guessed zebra."""
    install_oracle(database)
    study = launch(database, trials=2, models=["oracle"], flap={"clicks": [1]})
    give(admin, database, study, ["mugs", "vessel", "brown cup"])
    let_oracle_play(database, study)
    return study


@pytest.fixture
def export(database, tmp_path):
    return lambda name="study": exported(database, tmp_path / name, name)


def right(tables):
    trials = tables["trials"]
    return sorted(trials.answer[trials.correct == 1])


def change_the_rules(monkeypatch, *, from_version):
    """As an upgrade might: plurals are wrong, an answer's last word counts, and mug is unlisted."""

    def changed(answer, accepted, version):
        if version < from_version:
            return match(answer, accepted, version)
        found = match(answer.split()[-1], accepted, version)
        return replace(found, correct=False) if found.rule == "plural" else found

    monkeypatch.setattr(scorer, "match", changed)
    monkeypatch.setattr(lab_names, "category_names", lambda category, _: (category,))
    for module in (matching, scorer, rescoring):
        monkeypatch.setattr(module, "MATCHER_VERSION", MATCHER_VERSION + 1)
    scorer._recent.clear()


@on_both_engines
def test_stored_scores_outlast_other_rules_and_lists(admin, study, cups, export, monkeypatch):
    before = export()
    assert right(before) == ["mugs", "mugs"]
    change_the_rules(monkeypatch, from_version=1)
    after = export()
    assert after["trials"].equals(before["trials"])
    assert after["names"].equals(before["names"])
    assert set(after["trials"].matcher_version) == {MATCHER_VERSION}
    rule(admin, cups[0], "vessel", "category")
    assert right(export()) == ["mugs", "mugs", "vessel", "vessel"]
    rule(admin, cups[0], "vessel", "undo")
    assert export()["trials"].equals(before["trials"])


def test_a_study_goes_on_with_its_matcher_until_it_is_rescored(
    database, admin, study, export, monkeypatch
):
    store_scores(database)
    change_the_rules(monkeypatch, from_version=MATCHER_VERSION + 1)
    give(admin, database, study, ["red cup"])
    assert right(export()) == ["mugs", "mugs"]
    rescoring.rescore(
        database, study="study", token=rescoring.preview(database, study="study").token, actor="a"
    )
    assert right(export()) == ["brown cup", "brown cup", "red cup", "red cup"]
    assert set(export()["trials"].matcher_version) == {MATCHER_VERSION + 1}


@on_both_engines
def test_an_export_matches_nothing_that_the_server_has_stored(
    database, admin, study, export, monkeypatch
):
    store_scores(database)
    give(admin, database, study, ["zebbra"])
    let_oracle_play(database, study)
    with monkeypatch.context() as patch:
        patch.delattr(storing, "read_answers")  # only what is new is read
        store_scores(database)
    monkeypatch.delattr(scorer, "match")
    scorer._recent.clear()
    trials = export()["trials"]
    assert set(trials.answer_category[trials.answer == "zebbra"]) == {"zebra"}
    assert not (database.settings.cache_folder / "matches").exists()


@on_both_engines
def test_a_colleagues_work_leaves_a_closed_study_alone(database, admin, study, cups, export):
    give(admin, database, launch(database, name="other", trials=2), ["vessel"])
    before = export()
    set_state(database, "study", State.CLOSED)
    ruling = {"stimulus": cups[0].id, "answer": "vessel", "verdict": "category"}
    admin.post("/api/studies/other/review", json=ruling).raise_for_status()
    admin.patch("/api/names", json={"cup": ["zebra"], "dog": ["brown cup"]}).raise_for_status()
    assert right(export("other")) == ["vessel", "vessel"]
    for state in (State.CLOSED, State.LIVE):
        set_state(database, "study", state)
        assert export()["trials"].equals(before["trials"])
        assert export()["names"].equals(before["names"])


def test_a_closed_study_keeps_its_naming_words(database, admin, cups, export):
    naming = launch(database, name="names", task="naming", trials=2)
    namers = give(admin, database, naming, ["chalice", "chalice"])
    give(admin, database, launch(database, trials=2, names_from="names"), ["chalice"])
    set_state(database, "study", State.CLOSED)
    change_assignment(database, namers[0], excluded=True)
    assert right(export()) == ["chalice", "chalice"]


@on_both_engines
def test_rescoring_does_what_it_showed_or_nothing(database, admin, study, cups, export):
    set_state(database, "study", State.CLOSED)
    assert not admin.get(RESCORING).json()["needed"]
    rule(admin, cups[0], "zebra", "target")
    outdated = admin.get(RESCORING).json()["token"]
    rule(admin, cups[0], "vessel", "category")
    rule(admin, cups[1], "mugs", "reject")
    assert admin.post(RESCORING, json={"token": outdated}).status_code == 409

    shown = admin.get(RESCORING).json()
    assert sorted(
        (each["answer"], each["correct"], each["given"]) for each in shown["changes"]
    ) == [
        ("mugs", False, {"live": 1}),
        *[("vessel", True, {"live": 1})] * 2,
        ("zebra", True, {}),
    ]
    [total] = shown["totals"]
    assert [total[k] for k in ("answers", "right_before", "turn_right", "turn_wrong")] == [
        6,
        2,
        2,
        1,
    ]
    assert right(export()) == ["mugs", "mugs"]
    admin.post(RESCORING, json={"token": shown["token"]}).raise_for_status()
    rescored = ["mugs", "vessel", "vessel", *["zebra"] * 6]
    assert right(export()) == rescored
    assert not admin.get(RESCORING).json()["needed"]
    rule(admin, cups[0], "vessel", "undo")
    assert right(export()) == rescored


def test_the_command_shows_the_changes_and_waits_for_a_yes(database, admin, study, cups, export):
    def run(*options):
        return CliRunner().invoke(build_cli(), ["rescore", "study", *options]).stdout

    set_state(database, "study", State.CLOSED)
    rule(admin, cups[0], "vessel", "target")
    said = run()
    assert all(part in said for part in ("'vessel'", "33.3%", "50.0%", "Nothing was changed"))
    assert "vessel" not in right(export())
    assert "Rescored" in run("--yes")
    assert "vessel" in right(export())
    assert "up to date" in run()


def stored_text(database):
    with database.read() as connection:
        tables = metadata.sorted_tables
        return json.dumps([list(connection.execute(select(t))) for t in tables], default=repr)


@on_both_engines
def test_a_withdrawn_persons_words_leave_a_closed_study_and_others_keep_their_scores(
    database, admin, study, cups, export, monkeypatch
):
    leaver, twin = give(admin, database, study, ["plantedword", "mugs"])
    rule(admin, cups[0], "plantedword", "category")
    rule(admin, cups[1], "plantedword", "reject")
    set_state(database, "study", State.CLOSED)
    with database.read() as connection:
        before = connection.scalar(select(func.count()).select_from(scores))
    for person in (leaver, twin):
        withdraw(database, person.schedule.assignment_id)
    assert "plantedword" not in stored_text(database)
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(scores)) == before - 2
    change_the_rules(monkeypatch, from_version=1)
    assert right(export()) == ["mugs", "mugs"]


@on_both_engines
def test_scores_worked_out_before_a_withdrawal_are_not_stored_after_it(database, admin, study):
    [leaver] = give(admin, database, study, ["plantedword"])
    with database.snapshot() as connection:
        update = storing._next_update(connection, study.version.plan_id, keep=False)
    withdraw(database, leaver.schedule.assignment_id)
    with database.write() as connection:
        assert not update.write(connection)
