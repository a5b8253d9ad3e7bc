"""Opens the database, first upgrading one that an earlier release wrote."""

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from app.database.connection import Database
from app.database.migration import is_current, migrate
from app.database.sqlite_checks import check_sqlite
from app.settings import Settings
from flaplab.errors import InputError


def open_database(settings: Settings | None = None) -> Database:
    """Connect, and bring the tables up to date."""
    settings = settings or Settings()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = Database(settings)
    if not database.is_postgres:
        check_sqlite(settings.home)
    try:
        with database.read() as connection:
            current = is_current(connection)
        if not current:
            with database.write() as connection:
                upgrade(connection)
    except DatabaseError as error:
        raise InputError(f"Cannot open the database {database.url}: {error.orig}") from error
    return database


def upgrade(connection: Connection) -> None:
    """Stores an older database's scores too, before any list or decision can change them."""
    from app.trials.scoring.storing import store_first_scores  # slow to import, and rarely needed

    migrate(connection)
    store_first_scores(connection)
