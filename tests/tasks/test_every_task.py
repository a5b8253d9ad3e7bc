"""What every task, a new one too, must get from the interface."""

from collections import Counter

import pytest
from sqlalchemy import select

from app.design.study import parse_study_file
from app.records.tables.participation import trials
from app.records.tables.studies import Mode
from app.resources import resource_folder
from app.tasks.registry import TASKS
from tests.support.results import exported
from tests.support.studies import arrive, design, launch

pytestmark = [pytest.mark.usefixtures("stimuli"), pytest.mark.parametrize("task", TASKS)]


def test_it_has_a_browser_module_and_a_study_file(task):
    assert (resource_folder("static") / "tasks" / f"{task}.js").exists()
    assert parse_study_file(design(task=task).as_toml().encode()) == design(task=task)


def test_it_is_resumed_balanced_and_exported(database, client, tmp_path, task):
    conditions = [each.id for each in design(task=task).conditions]
    study = launch(database, task=task, trials=12, participants=len(conditions))
    for _ in conditions:
        person = arrive(client, database, study, Mode.SIMULATED)
        assert person.play(stop_at=5)["position"] == 5
        assert person.play()["status"] == "completed"
    with database.read() as connection:
        cells = Counter(connection.execute(select(trials.c.stimulus_id, trials.c.condition)))
    assert list(cells.values()) == [1] * 12 * len(conditions)

    assert arrive(client, database, study, Mode.PREVIEW).play()["status"] == "completed"
    tables = exported(database, tmp_path / "out", mode=Mode.SIMULATED)
    rows, rules = tables["trials"], TASKS[task]
    assert len(rows) == len(cells)
    assert set(rows["observer"]) == {"simulated"}
    assert rows["correct"].notna().all() == rules.has_target
    if rules.condition_column:
        assert sorted(set(rows[rules.condition_column])) == conditions
    assert tables["codebook"]["description"].notna().all()


def test_the_browser_is_told_no_label_or_file_name(database, client, stimuli, task):
    person = arrive(client, database, launch(database, task=task))
    told = client.get(f"{person.api}/trials").text
    assert not [each for each in stimuli if each.category in told or each.file_name in told]
