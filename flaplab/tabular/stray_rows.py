"""Rows that people add to a spreadsheet, and that are not data: units and totals."""

import re

from flaplab.tabular.numbers import readings
from flaplab.tabular.table import Row, Table

_UNIT = re.compile(
    r"\(\D*\)|\[\D*\]|[-%#°]|(?:in )?(?:px|pixels?|ms|msecs?|milliseconds|s|secs?|seconds|deg"
    r"|degrees|mm|cm|fraction|proportion|count|number|text|string|units?)"
)
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?")
# These could be an answer or a label, so they count only beside numbers.
_SUMMARY = re.compile(
    r"sum|mean|average|median|summe|gesamt|ergebnis|totaal|totale|итого|合计|合計"
)


def refuse_stray_rows(table: Table) -> None:
    if len(table) < 2:
        return
    first, second, last = table.rows[0], table.rows[1], table.rows[-1]
    if all(map(_UNIT.fullmatch, _filled(first))) and any(map(readings, second.cells)):
        raise first.error("this is a row of units, not of data. Delete it.")
    word, *rest = _filled(last)
    word = word.rstrip(": ")
    if (_TOTAL.fullmatch(word) or (rest and _SUMMARY.fullmatch(word))) and all(map(readings, rest)):
        raise last.error("this is a row of totals, not of data. Delete it.")


def _filled(row: Row) -> list[str]:
    return [cell.strip().casefold() for cell in row.cells if cell.strip()]
