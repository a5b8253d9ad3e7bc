"""Reads a query's rows as an Arrow table."""

from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import ColumnElement, Connection, Double, Integer, Select, func, literal, select

from app.trials.arrow import from_rows

# Postgres's function for a number's bytes, and numpy's name for their form.
_PACKINGS = {Integer: (func.int4send, ">i4"), Double: (func.float8send, ">f8")}


def fetch(connection: Connection, query: Select) -> pa.Table:
    """The driver's own values, unconverted: SQLite gives flags as numbers and times as text."""
    if connection.dialect.name != "postgresql":
        with connection.execute(query) as result:
            return from_rows(result.cursor.fetchall(), list(result.keys()))
    # One value a column spares Python an object a cell. A sorted subquery keeps its order.
    columns = query.subquery().c
    with connection.execute(select(*map(_packed, columns))) as result:
        [values] = result.cursor.fetchall()
    return pa.table(list(map(_unpacked, columns, values)), columns.keys())


def _packing(column: ColumnElement) -> tuple[Any, str] | None:
    """Only a stored number that cannot be null has a fixed width."""
    return None if getattr(column, "nullable", True) else _PACKINGS.get(type(column.type))


def _packed(column: ColumnElement) -> ColumnElement:
    if packing := _packing(column):
        return func.string_agg(packing[0](column), literal(b""))
    return func.array_agg(column)


def _unpacked(column: ColumnElement, value: Any) -> pa.Array:
    if packing := _packing(column):
        return pa.array(np.frombuffer(value or b"", packing[1]).astype(column.type.python_type))
    return pa.array(value or [])
