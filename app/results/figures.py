"""An analysis as files: its figure in each format, and its tables."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from flaplab.analysis.registry import Finding
from flaplab.analysis.result import Result
from flaplab.errors import NotFoundError
from flaplab.figures import MEDIA_TYPES, render
from flaplab.tabular import csv_chunks


def figure_files(name: str, figure: Figure, formats: Iterable[str]) -> dict[str, bytes]:
    return {f"{name}.{format}": render(figure, format) for format in formats}


def table_files(name: str, result: Result) -> dict[str, bytes]:
    """The figure's own table bears its name."""
    return {
        f"{name}-{title}.csv" if place else f"{name}.csv": _csv(table, result.people)
        for place, (title, table) in enumerate(result.tables.items())
    }


def file_of(name: str, finding: Finding, file_name: str) -> bytes:
    """One file, by its name in the report."""
    formats = {f"{name}.{format}": format for format in MEDIA_TYPES}
    if file_name in formats:
        return render(finding.figure(), formats[file_name])
    tables = table_files(name, finding.result)
    if file_name not in tables:
        known = ", ".join([*formats, *tables])
        raise NotFoundError(f"There is no file {file_name!r}. There are: {known}.")
    return tables[file_name]


def _csv(table: pd.DataFrame, people: str) -> bytes:
    if people == "simulated":
        table = table.assign(simulated=1)
    cells = table.astype(object).where(table.notna(), None)
    return b"".join(csv_chunks(list(table), cells.itertuples(index=False)))
