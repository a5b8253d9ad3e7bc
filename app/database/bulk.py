"""Inserts many rows at little cost to the process that sends them."""

import json
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Connection, Insert, Table, Text, bindparam, cast, column, func, select


def insert_rows(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """All rows have the same keys, and their moments are in UTC."""
    if not rows:
        return
    if connection.dialect.name != "postgresql":
        connection.execute(table.insert(), rows)
        return
    # The driver would send one statement for each row.
    statement, nested = _from_document(table, tuple(rows[0]))
    if nested:
        rows = [row | {name: json.dumps(row[name]) for name in nested} for row in rows]
    connection.execute(statement, {"document": to_json(rows).decode()})


@cache
def _from_document(table: Table, names: tuple[str, ...]) -> tuple[Insert, list[str]]:
    """JSON columns travel as text, or Postgres would refuse a NUL inside one."""
    types = {name: table.c[name].type for name in names}
    nested = [name for name in names if isinstance(types[name], JSON)]
    records = (
        func.json_to_recordset(cast(bindparam("document", type_=Text), JSON))
        .table_valued(*(column(name, Text if name in nested else types[name]) for name in names))
        .render_derived(with_types=True)
    )
    values = select(*(cast(records.c[name], types[name]) for name in names))
    return table.insert().from_select(names, values).inline(), nested
