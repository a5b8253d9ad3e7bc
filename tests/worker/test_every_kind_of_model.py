"""One study with every kind of model, in a real worker's processes, while another model hangs."""

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from app.cli.main import build_cli
from app.records.backlog import backlog, players_of
from app.records.tables.studies import Mode
from app.worker import runners
from app.worker.process import Worker
from tests.support.chat import save_tiny_vlm
from tests.support.faulty_models import install_faulty_model
from tests.support.models import install_tiny_model
from tests.support.photographs import CATEGORIES
from tests.support.studies import arrive, launch, session_cookie


def serve_until_played(database, study, stuck, monkeypatch):
    wait = runners.Runners.wait

    def wait_or_interrupt(self, seconds):
        with database.read() as connection:
            *others, hanging = (
                backlog(connection, player, Mode.SIMULATED)
                for player in (*players_of(study.version), *players_of(stuck.version))
            )
        assert not any("keeps trying" in (each.reason or "") for each in others), others
        if not any(each.unplayed or each.unreplayed for each in others):
            assert hanging.unplayed == hanging.stimuli
            raise KeyboardInterrupt
        wait(self, seconds)

    monkeypatch.setattr(runners, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(runners.Runners, "wait", wait_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        Worker(database).serve()


def add(*options):
    CliRunner().invoke(build_cli(), ["model", "add", *map(str, options)], catch_exceptions=False)


def test_they_all_meet_on_the_live_page(
    database, stimuli, client, server, endpoint, open_page, tmp_path, monkeypatch
):
    folder = database.settings.models_folder
    install_tiny_model(folder, categories=CATEGORIES)
    add("mock", "--endpoint", endpoint.url, "--model", "mock-1")
    add("local", "--hub", save_tiny_vlm(tmp_path / "vlm"), "--max-tokens", 1)
    stuck = launch(database, name="stuck", models=[install_faulty_model(folder, "hanging")])
    arrive(client, database, stuck).play()  # people's trials go first
    study = launch(database, models=["tiny", "mock", "local-random"], flap={"clicks": [1, 2]})
    for _ in range(2):
        arrive(client, database, study, Mode.SIMULATED).play()
    serve_until_played(database, study, stuck, monkeypatch)

    assert len(endpoint.calls) == 12 * 4 + 6
    page = open_page(f"{server}/studies/study?mode=simulated", cookies=session_cookie(database))
    expect(page.locator("#models").get_by_text("12 of 12")).to_have_count(3)
    for name in ("Simulated", "tiny", "mock", "local"):
        expect(page.locator("table.accuracy")).to_contain_text(name)
