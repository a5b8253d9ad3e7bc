import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from app.cli.main import build_cli
from app.participation.simulation import simulate
from app.records.tables.participation import assignments, current_status
from flaplab.errors import InputError
from tests.support.databases import free_port
from tests.support.studies import launch


def test_the_command_plays_over_http_in_its_own_mode(database, stimuli, server):
    launch(database, participants=4)
    options = ["--url", server, "--participants", "10", "--dropout", "0.4", "--seed", "1"]
    result = CliRunner().invoke(build_cli(), ["simulate", "study", *options])
    with database.read() as connection:
        stored = connection.execute(select(assignments.c.mode, current_status())).all()
    finished = stored.count(("simulated", "completed"))
    assert 0 < finished == 10 - stored.count(("simulated", "abandoned")) < 10
    assert f"{finished} completed" in result.output


def test_a_missing_server_is_named(database, stimuli):
    launch(database)
    with pytest.raises(InputError, match="No server answers"):
        simulate(database, "study", url=f"http://127.0.0.1:{free_port()}", participants=1)
