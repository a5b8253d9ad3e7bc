"""Reads and writes lists of each category's accepted names."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from flaplab.answers.text import normalise
from flaplab.errors import InputError
from flaplab.tabular import Sheet, Table, read_table
from flaplab.tabular.reading import heading_key
from flaplab.text_files import plain_text

_CATEGORY_ALIASES = ("categories", "category name", "class", "label", "object", "target", "name")
# The whole heading must fit: "Wrong answers" and "Reviewer name" are no accepted names.
_KIND = "(?:accept(?:ed|able)|allowed|alt|alternat(?:e|ive)|also|correct|extra|other|right|valid)"
_NAME_HEADING = re.compile(
    rf"(?:{_KIND}*(?:name|synonym|alias|aliase|answer|word|alternative|alternate)|(?:also)?accepted)"
    r"s?(?:list)?\d*"
)
# These say that only some of the rows hold. The last is in a study's names.csv.
_VERDICT_HEADINGS = {"correct", "iscorrect", "verdict", "decision", "rejected", "listversion"}
_YES_OR_NO = {"0", "1", "yes", "no", "y", "n", "x", "true", "false"}
# A name in quotation marks is whole. A slash parts sofa/couch, but not a/c.
_NAME = re.compile(
    r'\s*+(?:"((?:[^"]|"")*+)"[ \t]*+(?:[|,;\r\n]|\Z)|(.*?)(?:[|,;\r\n]|(?<=\w\w) ?/ ?(?=\w\w)|\Z))'
)


def read_synonyms(
    source: Path | bytes,
    *,
    name: str | None = None,
    encoding: str | None = None,
    tell: Callable[[str], object] | None = None,
) -> dict[str, tuple[str, ...]]:
    """Names by category, in the file's order and spelling, without repeats.

    A category may have one row or many, with its names in one cell or several. An empty
    category cell continues the one above, as merged cells do. `tell` is given a sentence about
    any columns that were not read.
    """
    table = read_table(
        source,
        required=["category"],
        aliases={"category": _CATEGORY_ALIASES},
        name=name,
        encoding=encoding,
        ragged=True,
    )
    columns = _name_columns(table)
    spellings: dict[str, str] = {}
    lists: dict[str, list[str]] = {}
    category = None
    for row in table:
        if key := normalise(row["category"]):
            category = spellings.setdefault(key, row["category"])
        if category is None:
            raise row.error("the category is missing.")
        cells = (cell for at, cell in enumerate(row.cells) if at in columns)
        lists.setdefault(category, []).extend(each for cell in cells for each in split_names(cell))
    note = _unread_note(table, columns)
    found = {category: distinct_names(names) for category, names in lists.items()}
    if not any(found.values()):
        raise InputError(
            f"{table.name} has no names. It needs the columns category and name. {note}".strip()
        )
    if note and tell:
        tell(note)
    return found


def synonym_sheet(lists: Mapping[str, Iterable[str]]) -> Sheet:
    """The header and the rows, one name in each, for any writer of `flaplab.tabular`."""
    rows = [
        (category, join_names([name]))
        for category, names in lists.items()
        for name in [*names] or [""]
    ]
    return ("category", "name"), rows


def split_names(text: str) -> list[str]:
    return [whole.replace('""', '"') or part.strip() for whole, part in _NAME.findall(text)]


def join_names(names: Iterable[str]) -> str:
    """Text that `split_names` turns back into the same names."""
    return ", ".join(
        name if split_names(name)[0] == name and '"' not in name else _quoted(name)
        for name in names
    )


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """Without blanks and repeats. Spellings that differ in more than case are both kept."""
    found: dict[str, str] = {}
    for name in map(plain_text, names):
        if normalise(name):
            found.setdefault(name.casefold(), name)
    return tuple(found.values())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _name_columns(table: Table) -> set[int]:
    """A column without a heading continues the one on its left."""
    keys = [heading_key(heading) for heading in table.header]
    category = table.columns["category"]
    columns = {at for at, key in enumerate(keys) if _NAME_HEADING.fullmatch(key)} - {category}
    for at, key in enumerate(keys):
        if key in _VERDICT_HEADINGS or (at in columns and len(columns) > 1 and _flags(table, at)):
            raise InputError(
                f"{table.name} has the column {table.header[at]!r}, so not every row may be a "
                "name for its whole category. Keep the rows that are, and delete that column."
            )
    continued = columns or {category}
    for at in range(max((len(row.cells) for row in table), default=0)):
        if at - 1 in continued and not (at < len(keys) and table.header[at]):
            continued.add(at)
    return continued - {category}


def _flags(table: Table, at: int) -> bool:
    values = {row.cells[at].strip().casefold() for row in table} - {""}
    return bool(values) and values <= _YES_OR_NO


def _unread_note(table: Table, columns: set[int]) -> str:
    filled = {at for row in table for at, cell in enumerate(row.cells) if cell.strip()}
    headings = dict(enumerate(table.header))
    unread = [
        repr(headings[at][:40]) if headings.get(at) else f"column {at + 1}"
        for at in sorted(filled - columns - {table.columns["category"]})
    ]
    note = f"Not read: {', '.join(unread[:10])}. A column of names needs the heading name."
    return note if unread else ""
