"""Never reuse the ids of a deleted study's rows"""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        return  # Postgres's sequences never go back
    run = connection.exec_driver_sql
    # SQLite cannot alter a key. Rows that refer to a table are checked once it is filled again.
    run("PRAGMA defer_foreign_keys = ON")
    for table in ("studies", "plans", "versions", "assignments"):
        stored = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql NOT NULL ORDER BY type"
        *indexes, definition = run(stored, (table,)).scalars()
        run(f"CREATE TABLE kept AS SELECT * FROM {table}")
        run(f"DROP TABLE {table}")
        run(definition.replace("PRIMARY KEY (id)", "PRIMARY KEY (id AUTOINCREMENT)"))
        run(f"INSERT INTO {table} SELECT * FROM kept")
        run("DROP TABLE kept")
        for index in indexes:
            run(index)
