import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.accounts.service import first_run_path
from app.maintenance.backup import back_up, restore
from app.maintenance.upgrading import open_database
from app.quality import tallying
from app.records.tables import metadata
from app.server.application import create_app
from app.settings import Settings
from flaplab.errors import InputError
from flaplab.progress import no_progress
from tests.support.databases import on_both_engines
from tests.support.studies import arrive, launch


@pytest.fixture(autouse=True)
def _no_writes_in_the_background(monkeypatch):
    monkeypatch.setattr(tallying, "PAUSE_SECONDS", 3600)


def contents(database):
    with database.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }


@pytest.mark.parametrize(("engine", "into"), [("sqlite", "postgres"), ("postgres", "sqlite")])
def test_a_running_study_moves_whole_and_carries_on(
    database, stimuli, client, into, postgres, tmp_path
):
    study = launch(database)
    arrive(client, database, study).play()
    halfway = arrive(client, database, study, participant="p")
    halfway.play(stop_at=1)
    before = contents(database)
    newcomers = []

    def play_meanwhile(*_):
        if not newcomers:
            newcomers.append(arrive(client, database, study).play())

    back_up(database, tmp_path / "backup", play_meanwhile)
    url = postgres.create_database() if into == "postgres" else None
    moved = open_database(Settings(home=tmp_path / "new", database_url=url))
    first_run_path(moved)
    restore(moved, tmp_path / "backup", no_progress)
    assert contents(moved) == before != contents(database)

    with TestClient(create_app(moved)) as there:
        again = arrive(there, moved, study, participant="p")
        assert again.token == halfway.token
        assert again.play()["status"] == arrive(there, moved, study).play()["status"] == "completed"
    moved.close()


@on_both_engines
def test_nothing_in_use_is_overwritten(database, stimuli, tmp_path):
    back_up(database, tmp_path / "backup", no_progress)
    with pytest.raises(InputError, match="exists already"):
        back_up(database, tmp_path / "backup", no_progress)
    with pytest.raises(InputError, match="in use"):
        restore(database, tmp_path / "backup", no_progress)
    assert len(contents(database)["stimuli"]) == len(stimuli)


@pytest.mark.parametrize("content", [b"", b"name,answer\n" * 200])
def test_another_kind_of_file_is_named(database, tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match=r"not a (Flaplab backup|database)"):
        restore(database, tmp_path / "other", no_progress)


def test_a_backup_of_the_wrong_home_or_to_no_folder_is_refused(database, tmp_path):
    with pytest.raises(InputError, match=r"nothing to back up.*FLAPLAB_HOME"):
        back_up(database, tmp_path / "backup", no_progress)
    with pytest.raises(InputError, match="nowhere does not exist"):
        back_up(database, tmp_path / "nowhere/backup", no_progress)
    assert not (tmp_path / "backup").exists()


@pytest.fixture
def trained(database, stimuli, tmp_path, monkeypatch):
    """The files of a model that the backup in `tmp_path` holds."""
    monkeypatch.setattr("app.maintenance.backup.PIECE_BYTES", 100)
    files = {"mine/mine.card.json": b"{}", "mine/ü.safetensors": bytes(range(250)), "empty": b""}
    for name, content in (files | {"mine/checkpoint.safetensors": b"unfinished"}).items():
        (path := database.settings.models_folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    back_up(database, tmp_path / "backup", no_progress)
    return files


def test_the_labs_models_come_back_and_replace_no_other(trained, tmp_path):
    with closing(open_database(Settings(home=tmp_path / "new"))) as new:
        models = new.settings.models_folder
        models.mkdir()
        (models / "empty").write_bytes(b"another")
        with pytest.raises(InputError, match="empty differs"):
            restore(new, tmp_path / "backup", no_progress)
        assert (contents(new)["stimuli"], list(models.iterdir())) == ([], [models / "empty"])
        (models / "empty").write_bytes(b"")
        restore(new, tmp_path / "backup", no_progress)
    found = (path for path in models.rglob("*") if path.is_file())
    assert {path.relative_to(models).as_posix(): path.read_bytes() for path in found} == trained


def test_a_backup_cannot_write_outside_the_models_folder(trained, tmp_path):
    with closing(sqlite3.connect(tmp_path / "backup")) as backup, backup:
        backup.execute("UPDATE model_files SET path = '../../outside' WHERE path = 'empty'")
    with (
        closing(open_database(Settings(home=tmp_path / "new"))) as new,
        pytest.raises(InputError, match="outside"),
    ):
        restore(new, tmp_path / "backup", no_progress)
    assert not list(tmp_path.rglob("outside"))
