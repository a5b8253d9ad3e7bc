"""A crossed study with a known truth, from participants' answers to each kind of result."""

import math
import random
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import flaplab
from app.exports.exporting import export_study
from app.exports.formats import Format
from app.quality.exclusion import decide
from app.results.filters import Filters
from app.results.reporting import write_report
from flaplab.errors import InputError, NotFoundError
from tests.support.photographs import import_versions
from tests.support.programs import missing
from tests.support.results import answer_trials, install_oracle, let_oracle_play
from tests.support.studies import SMALL_FRAME, arrive, launch

API = "/api/studies/study"
FACTORS = ["click_budget", "radius", "congruence"]


def run_study(database, client, *, people, scenes, **fields):
    """A wide circle helps only in congruent scenes. Clicks do nothing."""
    stimuli = import_versions(database, scenes=scenes)
    install_oracle(database, trained_on=stimuli[:1])
    usual = {
        "viewing": SMALL_FRAME | {"radius": [8, 12]},
        "flap": {"clicks": [1, 2]},
        "between": ["radius"],
        "attributes": {"factors": ["congruence"], "group": "scene"},
    }
    study = launch(
        database, participants=people, trials=scenes, models=["oracle"], **usual | fields
    )
    rng = random.Random(0)
    ease = [rng.gauss(0, 0.5) for _ in range(scenes)]
    for _ in range(people):
        person, skill, answers = arrive(client, database, study), rng.gauss(-1, 0.5), []
        for trial in person.schedule.trials:
            about = trial.stimulus.attributes
            helped = trial.viewing.radius == 12 and about["congruence"] == "congruent"
            odds = math.exp(skill + ease[int(about["scene"])] + 2.5 * helped)
            answers.append(trial.stimulus.category if rng.random() < odds / (1 + odds) else "=NA")
        answer_trials(client, person, answers)
    decide(database, person.schedule.assignment_id, excluded=True, reason="Bot", actor="ada")
    let_oracle_play(database, study)
    return study


def test_a_planted_interaction_is_found_by_the_server_a_notebook_and_r(database, admin, tmp_path):
    run_study(database, admin, people=20, scenes=20)
    served = admin.get(f"{API}/analyses").json()
    p = {row["term"]: row["p"] for row in served["mixed_model"]["tables"]["terms"]}
    assert len(p) == 7
    assert p["radius:congruence"] < 0.005
    assert min(p[term] for term in p if "click_budget" in term) > 0.05

    folder = tmp_path / "data"
    export_study(database, name="study", folder=folder)
    findings = flaplab.load(folder).analyse()
    for name, finding in findings.items():
        assert finding.to_json()["tables"] == served[name]["tables"], name

    notebook = nbformat.read(folder / "analysis.ipynb", as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    shown = [
        each["data"]
        for cell in notebook.cells
        for each in cell.get("outputs", [])
        if "data" in each
    ]
    accuracy, mixed = (each["image/svg+xml"] for each in shown if "image/svg+xml" in each)
    assert "congruence incongruent" in accuracy
    assert "radius 12 × congruence incongruent" in mixed

    if not shutil.which("Rscript"):
        missing("R")
    run = subprocess.run(["Rscript", "analysis.R"], cwd=folder, capture_output=True, text=True)
    if "no package called" in run.stderr:
        missing("lme4")
    assert run.returncode == 0, run.stderr
    assert (folder / "accuracy.pdf").read_bytes().startswith(b"%PDF")
    effects, theirs = findings["mixed_model"].result.table, pd.read_csv(folder / "mixed_model.csv")
    assert list(theirs["Estimate"]) == pytest.approx(list(effects.log_odds), abs=0.01)
    ours = findings["accuracy"].result.table.dropna(subset="matched_with")
    ours = ours.assign(model=ours.matched_with.where(ours.observer == "human", ours.observer))
    key, measures = ["model", "observer", *FACTORS], ["accuracy", "ci_low", "ci_high"]
    pd.testing.assert_frame_equal(
        *(
            t.set_index(key)[measures].sort_index()
            for t in (ours, pd.read_csv(folder / "accuracy.csv"))
        ),
        check_index_type=False,
    )


def test_each_factor_is_a_column_a_filter_and_a_clause(database, admin, tmp_path):
    viewing = SMALL_FRAME | {"radius": [8, 12], "width": [96, 128]}
    run_study(database, admin, people=4, scenes=8, viewing=viewing)
    export_study(database, name="study", folder=tmp_path / "data")
    data = flaplab.load(tmp_path / "data")
    described = data.codebook.query("table == 'trials'").set_index("column").description
    assert "between participants" in described["radius"]
    assert set(data.trials.click_budget) == set(data.clicks.click_budget) == {1, 2}
    assert (data.trials.frame_width == data.trials.width).all()
    assert list(data.trials.congruence.cat.categories) == ["congruent", "incongruent"]
    people = data.trials.query("observer == 'human'")
    assert people.groupby("person").radius.nunique().tolist() == [1] * 4
    assert people.groupby("person").stimulus_group.nunique().tolist() == [8] * 4

    query = "level=radius=12&level=congruence=incongruent&condition=2"
    kept = people.query("radius == 12 and congruence == 'incongruent' and click_budget == 2")
    rows = admin.get(f"{API}/analyses/accuracy?include_excluded=1&{query}").json()["tables"][
        "accuracy"
    ]
    assert sum(row["trials"] for row in rows if row["matched_with"] is None) == len(kept) > 0
    listed = re.findall(r"/trials/(\d+)", admin.get(f"/studies/study/trials?{query}").text)
    assert set(map(int, listed)) == set(kept.trial)
    assert "Width: " in admin.get(f"/studies/study/trials/{listed[0]}").text
    assert 'value="radius=12" checked' in admin.get(f"/studies/study/analysis?{query}").text
    gallery = admin.get(f"/studies/study/analysis/stimuli?{query}").text
    ids = re.findall(r"/analysis/stimuli/(\d+)", gallery)
    assert len(ids) == 8
    page = admin.get(f"/studies/study/analysis/stimuli/{ids[1]}?level=width=128").text
    for address in re.findall(r'<img src="(/api[^"]+)"', page):
        assert "<svg" in admin.get(address.replace("&amp;", "&")).text
    refused = admin.get(f"{API}/analyses/accuracy?level=radius=9").json()["detail"]
    assert "no radius '9'. It has: 8, 12" in refused

    (report := tmp_path / "report").mkdir()
    write_report(
        database, name="study", folder=report, filters=Filters(level=("width=128",)), page_only=True
    )
    text = (report / "report.html").read_text("utf-8")
    assert "radius (8 or 12; between participants, n = 2 and 2)" in text
    assert "congruence (congruent or incongruent; within participants)" in text
    assert "limited to trials whose width is 128" in text


def test_the_regression_table_has_each_observation_that_counts_once(database, admin, tmp_path):
    run_study(database, admin, people=7, scenes=4, flap={"clicks": [1]})
    (tmp_path / "data.zip").write_bytes(admin.get(f"{API}/export").content)
    export_study(database, name="study", folder=tmp_path / "parquet", format=Format.PARQUET)
    data, typed = flaplab.load(tmp_path / "data.zip"), flaplab.load(tmp_path / "parquet")
    for name in "trials", "regression", "clicks":
        pd.testing.assert_frame_equal(getattr(data, name), getattr(typed, name), check_dtype=False)
    assert "=NA" in set(data.trials.answer)
    assert data.trials.answered_at.dt.tz is not None

    counted = data.trials.query("excluded == 0")
    counted = counted[counted.trained_on.fillna(0) == 0]
    own = counted.observer == "oracle"
    cells = counted[own].drop_duplicates(["stimulus", *FACTORS])
    assert len(cells) < own.sum()
    columns = ["observer", "stimulus", *FACTORS, "correct"]
    expected = pd.concat([counted[~own], cells])
    assert sorted(data.regression[columns].to_numpy().tolist()) == sorted(
        expected[columns].to_numpy().tolist()
    )
    assert data.regression.person.nunique() == 6 + 1
    alone = admin.get(f"{API}/export/regression.csv").content
    assert alone == zipfile.ZipFile(tmp_path / "data.zip").read("regression.csv")

    with pytest.raises(InputError, match="These have trials: 1"):
        data.analyse(plan=2)
    with pytest.raises(NotFoundError, match=r"no codebook\.csv"):
        flaplab.load(tmp_path)


def test_importing_the_package_loads_no_large_library():
    code = "import sys, flaplab; exit(bool({'pandas', 'numpy', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
