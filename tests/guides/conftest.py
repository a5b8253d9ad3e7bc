import shlex
import tomllib
from pathlib import Path

import pytest
import tomli_w
from typer.testing import CliRunner

from app.cli.main import build_cli
from app.design.study import parse_design
from app.worker.process import Worker
from flaplab.cards import SHIPPED_FOLDER, find_card
from tests.support.guides import guide_blocks
from tests.support.models import install_tiny_model
from tests.support.photographs import CATEGORIES
from tests.support.plug_ins import install_plug_in
from tests.support.studies import SMALL_FRAME


class Reader:
    """Follows a guide, with fewer people, a small frame, and a tiny model for each shipped one."""

    def __init__(self, database, monkeypatch):
        self._database, self._monkeypatch = database, monkeypatch
        self.printed = {}  # by command

    def follow(self, guide, *, participants, trials, options):
        """`options` are added to the commands that start so, and override the guide's."""
        added = {"serve": "--help", "simulate": f"--participants {participants} --seed 1"} | options
        for file, language, code in guide_blocks(guide):
            if file:
                if language == "toml" and "task" in (fields := tomllib.loads(code)):
                    code = self._small_study(fields, participants=participants, trials=trials)
                Path(file).parent.mkdir(exist_ok=True)
                Path(file).write_text(code, encoding="utf-8")
            elif language == "sh":
                for line in code.splitlines():
                    self._type(line, added)
            elif language == "python":
                exec(code, {})
            else:
                assert language == "csv", "the guide does not say where to save this"

    def _small_study(self, fields, **size):
        parse_design(fields)
        folder = self._database.settings.models_folder
        for number, name in enumerate(fields.get("models", [])):
            if find_card(name, folder).folder.is_relative_to(SHIPPED_FOLDER):
                fields["models"][number] = install_tiny_model(folder, categories=CATEGORIES)
        viewing = SMALL_FRAME | fields.get("viewing", {})
        return tomli_w.dumps(fields | size | {"viewing": viewing, "seed": 1})

    def _type(self, line, added):
        if line.startswith("pip install "):
            return install_plug_in(Path(line.split()[-1]), Path.cwd(), self._monkeypatch)
        assert line.startswith("flaplab ")
        command = line.removeprefix("flaplab ")
        more = [value for start, value in added.items() if command.startswith(start)]
        arguments = shlex.split(" ".join([command, *more]))
        result = CliRunner().invoke(build_cli(), arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        self.printed[command] = result.output
        if command.startswith("simulate"):
            Worker(self._database).catch_up()


@pytest.fixture
def reader(database, server, tmp_path, monkeypatch):
    """In an empty folder. The test's server stands in for the one that a guide starts."""
    database.settings.address_file.write_text(server, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return Reader(database, monkeypatch)
