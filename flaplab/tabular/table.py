"""A table that has been read: text cells that remember which line they came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from flaplab.errors import InputError
from flaplab.tabular.numbers import ABSENT, PLAIN_NUMBER, readings


@dataclass(eq=False)
class Table:
    name: str
    header: tuple[str, ...]  # every column, as the file names it
    columns: dict[str, int]  # the columns that were asked for and found, with their positions
    separator: str | None  # None for a workbook
    rows: list["Row"] = field(default_factory=list, repr=False)
    _decimal_marks: dict[str, str | None] = field(default_factory=dict, repr=False)

    def __iter__(self) -> Iterator["Row"]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def require(self, columns: Sequence[str]) -> None:
        if missing := [column for column in columns if column not in self.columns]:
            seen = ", ".join(repr(cell[:40]) for cell in self.header[:12])
            raise InputError(
                f"{self.name} has no column named {' or '.join(missing)}. It needs a header row "
                f"with {', '.join(columns)}; the closest row has {seen}."
            )

    def decimal_mark(self, column: str) -> str | None:
        """The mark that the column's unambiguous numbers use, or else the other columns'."""
        if column not in self._decimal_marks:
            marks = self._marks_in(column) or set().union(*map(self._marks_in, self.columns))
            self._decimal_marks[column] = marks.pop() if len(marks) == 1 else None
        return self._decimal_marks[column]

    def _marks_in(self, column: str) -> set[str]:
        found = map(readings, {row[column] for row in self.rows})
        return {mark for values in found if len(values) == 1 for mark in values}


@dataclass(slots=True, eq=False)
class Row:
    table: Table = field(repr=False)
    line: int
    cells: tuple[str, ...]  # untrimmed, and at least as many as the header has

    def __getitem__(self, column: str) -> str:
        """The trimmed cell; empty for an optional column that the file lacks."""
        position = self.table.columns.get(column)
        if position is None:
            return ""
        return self.cells[position].replace("\0", "").replace("\N{NO-BREAK SPACE}", " ").strip()

    def error(self, message: str) -> InputError:
        return InputError(f"{self.table.name}, line {self.line}: {message}")

    def lacks(self, column: str) -> bool:
        """Whether a column of numbers has none here: the cell is empty, NaN, NA or the like."""
        return self[column].casefold() in ABSENT

    def is_number(self, column: str) -> bool:
        return bool(PLAIN_NUMBER.fullmatch(text := self[column]) or readings(text))

    def number(self, column: str) -> float:
        """Reads 1.5, 1,5 and 1 234,5. Refuses 1,234 unless the table shows which is meant."""
        text = self[column]
        if PLAIN_NUMBER.fullmatch(text):
            return float(text)
        values = readings(text)
        if not values:
            found = f"is {text[:40]!r}" if text else "is empty"
            raise self.error(f"{column} {found}, but must be a number.")
        if len(set(values.values())) == 1:
            return values.popitem()[1]
        if "." in text and self.table.separator is None:
            return values["."]  # a workbook's numeric cells reach us with a decimal point
        mark = self.table.decimal_mark(column)
        if mark is None and "." in text and self.table.separator == ",":
            mark = "."
        if mark is None:
            small, large = sorted(values.values())
            raise self.error(
                f"{column} is {text!r}, which could mean {small:g} or {large:g}. "
                f"Write {small:.4f} or {large:g}."
            )
        return values[mark]

    def integer(self, column: str) -> int:
        value = self.number(column)
        if not value.is_integer():
            raise self.error(f"{column} is {self[column]!r}, but must be a whole number.")
        return int(self[column]) if self[column].isdecimal() else int(value)
