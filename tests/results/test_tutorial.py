import json
import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from app.cli.main import build_cli
from app.worker.process import Worker
from tests.support.models import install_tiny_model
from tests.support.photographs import CATEGORIES, write_coco_set

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_runs_and_gives_the_figures_it_names(database, server, tmp_path, monkeypatch):
    """A tiny model on a small frame stands in for ClickNet, and the test's server for `serve`."""
    monkeypatch.chdir(tmp_path)
    write_coco_set(tmp_path, 10)
    model = install_tiny_model(database.settings.models_folder, categories=CATEGORIES)
    notebook = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "toml":
            small = "[viewing]\nwidth = 96\nheight = 96\nradius = 12\n"
            Path("study.toml").write_text(code.replace("clicknet", model) + small, encoding="utf-8")
        elif language == "python":
            exec(code, notebook)
        else:
            program, *arguments = shlex.split(code.replace("http://127.0.0.1:8000", server))
            assert program == "flaplab"
            result = CliRunner().invoke(
                build_cli(), arguments + ["--help"] * ("serve" in arguments)
            )
            assert result.exit_code == 0, result.output
            if "simulate" in arguments:
                Worker(database).catch_up()

    named = re.findall(r"`([\w-]+)\.pdf`", TUTORIAL)
    assert len(named) == 7
    for name in named:
        assert Path(f"report/figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        drawn = Path(f"report/figures/{name}.svg").read_text(encoding="utf-8")
        assert "SIMULATED DATA" in drawn
        assert "Not enough data" not in drawn
        assert not re.search("People|human", drawn)
    results = json.loads(Path("report/results.json").read_text(encoding="utf-8"))
    reported = [row["accuracy"] for row in results["analyses"]["accuracy"]["tables"]["accuracy"]]
    assert reported == list(notebook["accuracy"]["accuracy"])
