import sys

import pytest
import typer
from typer.testing import CliRunner

from app.cli.main import build_cli
from app.cli.out_folder import out_folder
from flaplab.errors import InputError
from tests.support.studies import launch


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("FLAPLAB_HOME", str(tmp_path / "home"))
    return tmp_path / "out"


def write(out, kind, files, *, overwrite=False, **options):
    with out_folder(out, kind, overwrite=overwrite, **options) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)


def held(out):
    return {p.relative_to(out).as_posix(): p.is_dir() or p.read_text() for p in out.rglob("*")}


def test_a_run_replaces_its_last_one_and_what_it_outdates(out):
    write(out, "fit", {"model": "1", "tables/cars/a": "1"})
    write(out, "predict", {"predictions": "1"})
    write(out, "csv", {"ratings": "1"})
    (out / "notes").write_text("mine")
    write(out, "fit", {"model": "2"}, outdates=["predict"])
    assert held(out) == {"model": "2", "ratings": "1", "notes": "mine"}


def test_an_edited_file_is_replaced_only_when_the_user_agrees(out, monkeypatch):
    write(out, "csv", {"a": "1", "b": "1"})
    (out / "b").write_text("edited")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: False)
    with pytest.raises(InputError, match=r": b\. Nothing was written"):
        write(out, "csv", {"a": "2", "b": "2"})
    assert held(out) == {"a": "1", "b": "edited"}
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: True)
    write(out, "csv", {"a": "2", "b": "2"})
    assert held(out) == {"a": "2", "b": "2"}


def test_a_file_that_would_not_change_is_no_obstacle(out):
    write(out, "csv", {"a": "1"})
    write(out.rename(out.with_name("moved")), "csv", {"a": "1", "b": "1"})
    assert held(out.with_name("moved")) == {"a": "1", "b": "1"}


@pytest.mark.parametrize("blocked", ["file/b", "folder"])
def test_a_run_that_cannot_be_moved_in_whole_changes_nothing(out, blocked):
    write(out, "other", {"file": "1", "folder/a": "1"})
    before = held(out)
    with pytest.raises(InputError, match="must go"):
        write(out, "csv", {"a": "2", blocked: "2"}, overwrite=True)
    assert held(out) == before


def test_a_failed_run_leaves_the_folder_as_it_was(out):
    def fail():
        with out_folder(out, "csv", overwrite=False) as folder:
            (folder / "a").write_text("half")
            raise OSError("No space left")

    with pytest.raises(OSError, match="No space"):
        fail()
    assert not out.exists()
    write(out, "csv", {"a": "1"})
    with pytest.raises(OSError, match="No space"):
        fail()
    assert held(out) == {"a": "1"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("export study", "ratings.csv"),
        ("report study", "methods.txt"),
        ("stimuli render coco", "{}.png"),
    ],
)
def test_no_command_replaces_a_users_file_unasked(database, stimuli, tmp_path, command, name):
    launch(database)
    (out := tmp_path / "out").mkdir()
    (mine := out / name.format(stimuli[0].name)).write_bytes(b"mine")
    arguments = [*command.split(), "--out", str(out)]
    assert mine.name in str(CliRunner().invoke(build_cli(), arguments).exception)
    assert held(out) == {mine.name: "mine"}
    CliRunner().invoke(build_cli(), [*arguments, "--overwrite"], catch_exceptions=False)
    assert mine.read_bytes() != b"mine"


def test_every_command_with_an_out_folder_can_be_told_to_overwrite():
    def commands(group):
        for command in group.commands.values():
            yield from commands(command) if hasattr(command, "commands") else [command]

    for command in commands(typer.main.get_command(build_cli())):
        options = {option.name: option for option in command.params}
        if "out" in options and options["out"].metavar == "DIR":
            assert "overwrite" in options, command.name
