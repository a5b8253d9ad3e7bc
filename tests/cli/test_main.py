import sys

import pytest
from sqlalchemy import text

from app.cli.main import main


def test_a_database_that_fails_midway_ends_a_command_with_the_cause(database, monkeypatch):
    with database.write() as connection:
        connection.execute(text("ALTER TABLE users RENAME TO gone"))
    monkeypatch.setattr(sys, "argv", ["flaplab", "user", "list"])

    with pytest.raises(SystemExit, match=r"^Error: The database failed: no such table: users$"):
        main()
