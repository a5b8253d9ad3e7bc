"""What the matcher said is kept between processes, and never changes a result."""

import shutil

import pytest

from app.results import live
from app.results.choice import Source
from app.results.data import marking
from app.scoring.scorer import Scorer
from app.studies.tables import Mode
from tests.support.results import answer_trials, exported, install_oracle, let_oracle_play
from tests.support.studies import arrive, launch, session_cookie

MARKS = ["correct", "exact", "matched_name", "rule", "list_version", "answer_category"]


@pytest.fixture
def targets(database, client, stimuli):
    install_oracle(database)
    study = launch(database, models=["oracle"], trials=4)
    person = arrive(client, database, study)
    targets = [trial.stimulus for trial in person.script.trials]
    answer_trials(client, person, [f"{targets[0].category}s", "zebbra", "my secret", "blorp"])
    let_oracle_play(database, study)
    return targets


@pytest.fixture
def marks(database, tmp_path):
    return lambda: exported(database, tmp_path / "out")["trials"][MARKS]


@pytest.fixture
def kept(database):
    return database.settings.cache_folder / "matches"


def test_an_export_matches_nothing_that_the_server_has(database, targets, marks, kept, monkeypatch):
    afresh = marks()
    assert list(afresh["answer_category"][:6:3]) == [targets[0].category, "zebra"]
    shutil.rmtree(kept)
    live.catch_up(database, source=Source("study", 1, Mode.LIVE))
    monkeypatch.delattr(Scorer, "score")
    monkeypatch.delattr(marking, "match")
    assert marks().equals(afresh)
    assert not any(b"secret" in path.read_bytes() for path in kept.rglob("*.arrow"))


def test_new_names_and_verdicts_are_not_hidden_by_old_matches(database, client, targets, marks):
    assert list(marks()["correct"][:12:3]) == [1, 0, 0, 0]
    client.cookies.update(session_cookie(database))
    client.patch("/api/names", json={targets[3].category: ["blorp"]}).raise_for_status()
    ruling = {"stimulus": targets[0].id, "answer": f"{targets[0].category}s", "verdict": "reject"}
    client.post("/api/studies/study/review", json=ruling).raise_for_status()
    assert list(marks()["correct"][:12:3]) == [0, 0, 0, 1]


def test_a_damaged_or_unwritable_cache_costs_only_time(targets, marks, kept):
    afresh = marks()
    for path in kept.rglob("*.arrow"):
        path.write_bytes(path.read_bytes()[:40])
    assert marks().equals(afresh)
    shutil.rmtree(kept)
    kept.touch()
    assert marks().equals(afresh)
