"""Each test gets its own home folder and an empty database."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import select

from app.maintenance.upgrading import open_database
from app.settings import Settings
from tests.support.programs import missing


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def rows(database, table):
    with database.read() as connection:
        return connection.execute(select(table).order_by(*table.primary_key)).all()


class PostgresCluster:
    """A throwaway server on loopback."""

    def __init__(self, programs):
        self.programs = programs
        self.folder = Path(tempfile.mkdtemp(prefix="flaplab-postgres-"))
        self.port = free_port()
        # Postgres refuses to run as root.
        self.user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--username=flaplab", "--encoding=UTF8", "--no-sync")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(
            command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def kill(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def create_database(self, encoding="UTF8"):
        name = f"test_{uuid.uuid4().hex}"
        options = "" if encoding == "UTF8" else f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
        address = f"postgresql://flaplab@127.0.0.1:{self.port}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{address}/{name}"


def postgres_programs():
    # Debian keeps the server's programs off the PATH.
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    return Path(initdb).parent if initdb else missing("Postgres")


@pytest.fixture(scope="session")
def postgres():
    cluster = PostgresCluster(postgres_programs())
    cluster.start()
    yield cluster
    cluster.kill()
    shutil.rmtree(cluster.folder)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in Settings.model_fields:
        monkeypatch.delenv(f"FLAPLAB_{name.upper()}", raising=False)
    monkeypatch.setenv("FLAPLAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def engine():
    """SQLite. Mark a test with `on_both_engines` to run it on Postgres too."""
    return "sqlite"


on_both_engines = pytest.mark.parametrize("engine", ["sqlite", "postgres"])


@pytest.fixture
def database(engine, home, request, monkeypatch):
    if engine == "postgres":
        url = request.getfixturevalue("postgres").create_database()
        monkeypatch.setenv("FLAPLAB_DATABASE_URL", url)
    opened = open_database()
    yield opened
    opened.close()
