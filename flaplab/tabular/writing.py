"""Writes CSV and xlsx row by row. Text stays text in a spreadsheet, and numbers stay numbers."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, count, islice
from numbers import Real
from pathlib import Path
from typing import IO, Any

from flaplab.errors import InputError
from flaplab.tabular.formulas import guard

Rows = Iterable[Sequence[object]]
Sheet = tuple[Sequence[str], Rows]

SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767
# A spreadsheet may split or trim a text at these, which the csv module would leave unquoted.
_RISKY = re.compile(r"^ |[;\t\r]")


def csv_bytes(header: Sequence[str], rows: Rows, *, bom: bool = True) -> bytes:
    """UTF-8, which Excel sees only by the BOM.

    None and NaN become empty cells, booleans 1 and 0, dates and times ISO 8601.
    """
    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([header], rows):
        cells = [guard(cell) if isinstance(cell, str) else cell for cell in map(_plain, row)]
        risky = any(isinstance(cell, str) and _RISKY.search(cell) for cell in cells)
        (quoting if risky else plain).writerow(cells)
    return text.getvalue().encode("utf-8-sig" if bom else "utf-8", "replace")


def write_xlsx(target: Path | IO[bytes], sheets: Mapping[str, Sheet]) -> None:
    """One sheet for each title: (header, rows). Rows past Excel's limit go on to `title 2`."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if isinstance(target, Path):
        with target.open("wb") as file:
            return write_xlsx(file, sheets)
    try:
        with Workbook(target, {"constant_memory": True}) as book:
            for title, (header, rows) in sheets.items():
                for sheet_title, part in _split_sheet(title, iter(rows)):
                    _fill(book.add_worksheet(sheet_title), chain([header], part))
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk


def write_table(path: Path, header: Sequence[str], rows: Rows) -> None:
    """A workbook if the path ends in .xlsx, and CSV otherwise."""
    if path.suffix.lower() == ".xlsx":
        write_xlsx(path, {"table": (header, rows)})
    else:
        path.write_bytes(csv_bytes(header, rows))


def _plain(value: Any) -> str | int | float:
    if type(value) in (str, int):
        return value
    if hasattr(value, "dtype"):
        value = value.item()
    if value is None or (value == value) is not True:  # NaN, and the missing values of pandas
        return ""
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def _split_sheet(title: str, rows: Iterator[Sequence[object]]) -> Iterator[tuple[str, Rows]]:
    yield title, islice(rows, SHEET_ROWS - 1)
    for number, first in zip(count(2), rows):
        yield f"{title[:27]} {number}", chain([first], islice(rows, SHEET_ROWS - 2))


def _fill(sheet: Any, rows: Rows) -> None:
    sheet.freeze_panes(1, 0)
    for line, row in enumerate(rows):
        for position, value in enumerate(row):
            _write_cell(sheet, line, position, _plain(value))


def _write_cell(sheet: Any, line: int, position: int, value: str | int | float) -> None:
    if isinstance(value, int) and abs(value) >= 10**15:
        value = str(value)  # Excel keeps 15 digits, which would change a seed or an id
    if not isinstance(value, str):
        sheet.write_number(line, position, value)
    elif len(value) > CELL_CHARACTERS:
        raise InputError(f"Excel cells hold {CELL_CHARACTERS:,} characters at most. Use CSV.")
    elif value.startswith("<r>") and value.endswith("</r>"):
        # write_string would take this for its own markup and copy it into the XML unescaped.
        sheet.write_rich_string(line, position, value[0], value[1], value[2:])
    elif value:
        sheet.write_string(line, position, value)
