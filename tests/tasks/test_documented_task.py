"""Follows docs/new-task.md in a copy of the service, since tasks are found when it is imported."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
LISTING = re.compile(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_the_example_passes_every_tasks_tests_and_plays_in_a_browser(tmp_path):
    copy = tmp_path / "flaplab"
    for name in "app", "migrations", "static", "templates", "tests/support", "tests/tasks":
        shutil.copytree(ROOT / name, copy / name)
    for name in "pyproject.toml", "tests/conftest.py":
        shutil.copy(ROOT / name, copy / name)
    listings = dict(LISTING.findall((ROOT / "docs/new-task.md").read_text(encoding="utf-8")))
    assert sorted(Path(name).suffix for name in listings) == [".js", ".py"]
    for name, code in listings.items():
        (copy / name).write_text(code, encoding="utf-8")

    tests = "tests/tasks/test_every_task.py", "tests/tasks/documented_task_in_browser.py"
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests, "-k", Path(name).stem],
        cwd=copy,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(copy), str(ROOT)])},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    assert "skipped" not in result.stdout
