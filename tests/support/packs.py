"""A study with a little of everything that a pack must carry, and ways to look into a zip."""

import json
from zipfile import ZipFile

from sqlalchemy import func, select

from app.quality import exclusion
from app.records.tables import metadata
from app.records.tables.scoring import Verdict
from app.studies.service import edit_study
from app.trials.scoring.decisions import decide
from tests.support.results import install_oracle, let_oracle_play
from tests.support.studies import DISPLAY, arrive, design, launch

RECRUITER_ID = "worker-5f3c9a"
SETTINGS = {
    "models": ["oracle"],
    "flap": {"clicks": [1, 4]},
    "practice": {"trials": 1},
    "recruiting": {"reward": 2.5},
    "procedure": {"questionnaire": [{"name": "age", "question": "Age?", "kind": "number"}]},
}


def run_study(database, client, **card):
    """Two plans, a model, practice, a questionnaire, reviewed answers and an exclusion."""
    install_oracle(database, **card)
    first = launch(database, **SETTINGS | {"trials": 2})
    arrive(client, database, first).play()
    let_oracle_play(database, first)
    study = edit_study(database, "study", design(**SETTINGS))
    people = [arrive(client, database, study, participant=RECRUITER_ID)]
    people += [arrive(client, database, study) for _ in range(2)]
    type_answers(client, people[0], ["cup", "thingummy", "whatsit"])
    for person in people:
        person.play()
    let_oracle_play(database, study)
    judge(database, people[0].schedule.trials[1].stimulus, "thingummy", Verdict.TARGET)
    judge(database, people[0].schedule.trials[2].stimulus, "whatsit", Verdict.REJECT)
    exclusion.decide(
        database, people[1].schedule.assignment_id, excluded=True, reason="asleep", actor="staffer"
    )
    return study, people


def type_answers(client, person, answers):
    """To the first trials, practice included."""
    for position, answer in enumerate(answers):
        person.play(stop_at=position)
        path = f"{person.api}/trials/{position}"
        for index in range(person.schedule.trials[position].condition.budget):
            click = {"x": 20 * index, "y": 20 * index, "time_ms": 100 * (index + 1)}
            client.put(f"{path}/actions/{index}", json=click).raise_for_status()
        response = DISPLAY | {"answer": answer, "rt_ms": 1234.5}
        client.put(f"{path}/response", json=response).raise_for_status()


def judge(database, stimulus, answer, verdict):
    with database.write() as connection:
        decide(connection, actor="staffer", stimulus_id=stimulus.id, answer=answer, verdict=verdict)


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(path, files):
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def with_rows(files, table, change):
    """`change` alters each row of a packed table in place."""
    name = f"tables/{table}.jsonl"
    rows = [json.loads(line) for line in files[name].splitlines()]
    for row in rows:
        change(row)
    return files | {name: "".join(json.dumps(row) + "\n" for row in rows)}


def row_counts(database):
    with database.read() as connection:
        return {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in metadata.tables.items()
        }
