import pytest

from app.maintenance.upgrading import open_database


@pytest.fixture
def other_lab(database, engine, tmp_path, request, monkeypatch):
    """A second, empty installation of the same kind. Commands use it from here on."""
    monkeypatch.setenv("FLAPLAB_HOME", str(tmp_path / "other"))
    if engine == "postgres":
        url = request.getfixturevalue("postgres").create_database()
        monkeypatch.setenv("FLAPLAB_DATABASE_URL", url)
    opened = open_database()
    yield opened
    opened.close()
