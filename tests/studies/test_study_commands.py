import pytest
from typer.testing import CliRunner

from app.cli.main import build_cli
from tests.support.studies import design, launch


@pytest.fixture
def run(stimuli):
    def ran(*arguments):
        result = CliRunner().invoke(build_cli(), ["study", *map(str, arguments)])
        return str(result.exception) if result.exit_code else result.stdout

    return ran


def test_a_study_is_run_from_the_command_line(run, tmp_path):
    file = tmp_path / "study.toml"
    assert "no studies yet" in run("list")
    file.write_text(design().as_toml(), encoding="utf-8")
    assert run("create", file, "--draft").startswith("study: draft, version 1")
    assert "cannot become paused" in run("pause", "study")
    assert "cannot become closed" in run("close", "study")
    assert run("launch", "study").startswith("study: live")

    file.write_text(run("show", "study", "--toml").replace("trials = 3", "trials = 2"), "utf-8")
    assert "add --new-plan" in run("edit", file)
    assert run("edit", file, "--new-plan").startswith(
        "Changed trials from 3 to 2\nstudy: live, version 2"
    )
    assert run("edit", file).startswith("Nothing has changed")
    assert "trials = 3" in run("show", "study", "--version", 1)

    assert run("pause", "study").startswith("study: paused")
    assert run("close", "study").startswith("study: closed")
    assert run("clone", "study", "again").startswith("again: draft, version 1")
    assert [line.split()[:2] for line in run("list").splitlines()[1:]] == [
        ["again", "draft"],
        ["study", "closed"],
    ]
    run("delete", "again")  # nobody answers its question
    assert run("delete", "again", "--yes").startswith("Deleted")
    assert "no study named 'again'" in run("show", "again")


def test_a_link_that_the_recruiter_cannot_honour_is_noted(run, tmp_path):
    file = tmp_path / "study.toml"
    for name, fields, noted in (
        ("first", {"recruiting": {"recruiter": "sona"}}, False),
        ("second", {"linked": ["first"]}, False),
        ("third", {"linked": ["first"], "recruiting": {"recruiter": "sona"}}, True),
    ):
        file.write_text(design(name=name, **fields).as_toml(), encoding="utf-8")
        assert ("cannot be recognised" in run("create", file)) == noted


def test_the_printed_link_is_the_one_to_hand_out(run, database):
    for recruiter in ("sona", "single_use"):
        launch(database, name=recruiter, recruiting={"recruiter": recruiter})
    assert "?survey_code=%SURVEY_CODE%" in run("show", "sona")
    assert "until SONA's completion URL is pasted" in run("show", "sona")
    assert "flaplab recruiting links" in run("show", "single_use")
