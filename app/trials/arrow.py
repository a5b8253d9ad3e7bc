"""Moves rows into Arrow tables, which are joined and written a whole column at a time."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json

from app.database.pieces import pieces
from app.trials.sheets import Column, Extra, Sheet

ROWS_AT_ONCE = 10_000
TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "flag": pa.int8(),  # 0 or 1 in every format
    "time": pa.timestamp("ms", "UTC"),
}


def do_without_pandas() -> None:
    """Arrow's first array imports pandas if it can, which takes a sixth of a large export."""

    class NoPandas:
        def find_spec(self, name: str, *_where: object) -> None:
            if name == "pandas":
                raise ImportError(name)

    sys.meta_path.insert(0, NoPandas())
    try:
        pa.array([])
    finally:
        del sys.meta_path[0]


def schema_of(columns: Iterable[Column]) -> pa.Schema:
    return pa.schema([(column.name, TYPES[column.kind]) for column in columns])


def from_rows(rows: Sequence[Sequence[Any]], names: Sequence[str]) -> pa.Table:
    """Types follow the values."""
    cells = list(zip(*rows, strict=True)) or [()] * len(names)
    return pa.table([pa.array(column) for column in cells], names=list(names))


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Exactly these columns and types. A column that the table lacks is empty."""
    present = set(table.column_names)
    return pa.table(
        [
            _cast(table[field.name], field.type)
            if field.name in present
            else pa.nulls(len(table), field.type)
            for field in schema
        ],
        schema=schema,
    )


def _cast(column: pa.ChunkedArray, wanted: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_timestamp(wanted):
        return column.cast(pa.timestamp("us")).cast(wanted, safe=False)
    return column.cast(wanted)


def integers(column: pa.ChunkedArray) -> np.ndarray:
    return column.cast(pa.int64()).to_numpy()


def places_in(keys: Any, among: Any) -> pa.Array:
    """Where each integer key stands among the others; null if it is not there."""
    as_integers = (pc.cast(each, pa.int64()) for each in (keys, among))
    return pc.index_in(next(as_integers), value_set=next(as_integers))


def beside(table: pa.Table, other: pa.Table) -> pa.Table:
    """Both tables' columns. Where names clash, the first table's stays."""
    columns = dict(zip(other.column_names, other.columns, strict=True))
    return pa.table(columns | dict(zip(table.column_names, table.columns, strict=True)))


def joined(table: pa.Table, lookup: pa.Table, key: str) -> pa.Table:
    """A left join on a key that is unique in `lookup`, keeping the rows' order."""
    return beside(table, lookup.take(places_in(table[key], lookup[key])))


def labelled(table: pa.Table, **constants: Any) -> pa.Table:
    for name, value in constants.items():
        table = table.append_column(name, pa.repeat(value, len(table)))
    return table


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive")


def with_extras(table: pa.Table, key: str, extras: Iterable[Extra]) -> pa.Table:
    ids = pc.unique(table["assignment"].cast(pa.int64())).to_pylist()
    for extra in extras:
        rows = [(id_, *cells) for part in pieces(ids) for id_, cells in extra.values(part).items()]
        places = places_in(table[key], [row[0] for row in rows]).fill_null(len(rows))
        rows.append((None, *[extra.otherwise] * len(extra.columns)))
        names = [key, *(column.name for column in extra.columns)]
        table = beside(table, from_rows(rows, names).take(places))
    return table


def json_column(texts: pa.ChunkedArray, name: str, kind: pa.DataType) -> pa.Array:
    """One field of each row's JSON object, which must be on one line; null where it is absent."""
    if not len(texts):
        return pa.array([], kind)
    lines = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts.combine_chunks()), "\n")
    content = lines[0].as_buffer()
    reading = json.ReadOptions(use_threads=False, block_size=content.size + 1)
    parsing = json.ParseOptions(pa.schema({name: kind}), unexpected_field_behavior="ignore")
    return json.read_json(pa.BufferReader(content), reading, parsing)[name].combine_chunks()


def tables_of(sheet: Sheet) -> Iterator[pa.Table]:
    """A sheet's rows, some thousand at a time."""
    schema, rest = schema_of(sheet.columns), iter(sheet.rows)
    for first in rest:
        if not isinstance(first, pa.Table):
            first = from_rows([first, *islice(rest, ROWS_AT_ONCE - 1)], schema.names)
        yield conform(first, schema)


def whole(sheet: Sheet) -> pa.Table:
    return pa.concat_tables([schema_of(sheet.columns).empty_table(), *tables_of(sheet)])
