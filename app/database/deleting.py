"""Deletes rows that others refer to."""

from sqlalchemy import ColumnElement, Connection, Table, delete, select


def delete_with_dependents(
    connection: Connection, table: Table, which: ColumnElement[bool]
) -> None:
    """Deletes the rows and, first, all rows that refer to them by foreign key."""
    # Locked, or a worker on Postgres could add a row that refers to them meanwhile.
    connection.execute(select(*table.primary_key).where(which).with_for_update()).close()
    for other in table.metadata.tables.values():
        for key in other.foreign_keys:
            if key.references(table) and not key.ondelete:
                referring = key.parent.in_(select(key.column).where(which))
                delete_with_dependents(connection, other, referring)
    connection.execute(delete(table).where(which))
