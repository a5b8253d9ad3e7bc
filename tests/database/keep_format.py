"""Keeps a small database of today's format, for later versions to open.

Run `python -m tests.database.keep_format` before a release that adds a migration.
"""

import gzip
import os
import shutil
import tempfile
from pathlib import Path

from fastapi.testclient import TestClient

from app.exports.exporting import export_study
from app.maintenance.backup import back_up
from app.maintenance.upgrading import open_database
from app.server.application import create_app
from app.worker.process import Worker
from flaplab.progress import no_progress
from tests.support.models import install_tiny_model
from tests.support.photographs import import_test_set
from tests.support.procedures import EVERYTHING, answer, log
from tests.support.studies import arrive, launch, session_cookie

STORED = Path(__file__).parent / "stored"
# Answers near the edge of the matcher's rules, whose scores a later version is likely to change.
PHRASES = ("{}s", "I think it's a {}", "probably a {}", "not a {}", "brown {}", "{} or cat")


def fill(database, client):
    """Made-up participants: in each study some who finished, and one who is halfway."""
    stimuli = import_test_set(database, photographs=4, size=(64, 48))
    model = install_tiny_model(database.settings.models_folder)
    studies = [
        launch(database, name="naming", task="naming"),
        launch(database, name="timed", task="timed"),
        launch(database, name="expectation", task="expectation"),
        launch(
            database,
            name="flap",
            models=[model],
            names_from="naming",
            procedure=EVERYTHING,
            practice={"trials": 1},
        ),
    ]
    for study in studies:
        arrive(client, database, study, participant=f"{study.name}-finished").play()
        halfway = arrive(client, database, study, participant=f"{study.name}-halfway")
        halfway.play(stop_at=2)
        log(client, halfway, 1, "0123456789abcdef").raise_for_status()
    for phrase in PHRASES:
        person = arrive(client, database, studies[-1])
        for position, trial in enumerate(person.schedule.trials):
            person.play(stop_at=position)
            answer(client, person, position, phrase.format(trial.stimulus.category))
    Worker(database).catch_up()
    client.cookies.update(session_cookie(database))
    client.patch("/api/names", json={"cup": ["chalice"]}).raise_for_status()
    ruling = {"stimulus": stimuli[0].id, "answer": "tree", "verdict": "target"}
    client.post("/api/studies/flap/review", json=ruling).raise_for_status()
    client.put("/api/studies/flap/state", json={"state": "closed"}).raise_for_status()


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"FLAPLAB_HOME": folder, "FLAPLAB_DATABASE_URL": ""}
        database = open_database()
        with TestClient(create_app(database)) as client:
            fill(database, client)
        with database.read() as connection:
            revision = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar()
        kept = STORED / revision
        kept.mkdir()
        back_up(database, Path(folder, "backup"), no_progress)
        (kept / "flaplab.sqlite3.gz").write_bytes(
            gzip.compress(Path(folder, "backup").read_bytes())
        )
        export_study(database, name="flap", folder=Path(folder, "export"))
        shutil.copy(Path(folder, "export", "trials.csv"), kept / "made-up-trials.csv")


if __name__ == "__main__":
    main()
