"""Reads an export back, with each column of the type that its codebook gives."""

import zipfile
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from flaplab.errors import InputError, NotFoundError
from flaplab.tabular.formulas import unguard

if TYPE_CHECKING:
    from flaplab.analysis.registry import Finding

_READ_AS = {"text": str, "time": str, "number": float, "integer": "Int64", "flag": "Int64"}
_ONLY_EMPTY_IS_MISSING: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}


class Export:
    """Each table is a data frame under its name, such as `trials`, and is read when first used.

    A factor whose levels are words is categorical, in the order of the design.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        path = Path(folder).expanduser()
        is_zip = path.is_file() and zipfile.is_zipfile(path)
        self._folder: Path | zipfile.Path = zipfile.Path(path) if is_zip else path
        if not (self._folder / "codebook.csv").is_file():
            raise NotFoundError(
                f"{path} is not the folder or zip of a CSV or Parquet export: it has no "
                "codebook.csv. Make one with: flaplab export STUDY --out DIR"
            )
        self.codebook = self._read("codebook", dict.fromkeys(["table", "column", "type"], "text"))
        self.tables: list[str] = self.codebook["table"].unique().tolist()

    def __repr__(self) -> str:
        return f"<Export in {self._folder}, with the tables {', '.join(self.tables)}>"

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in (tables := vars(self).get("tables", [])):
            raise AttributeError(f"This export has no table {name}. It has {', '.join(tables)}.")
        described = self.codebook[self.codebook["table"] == name]
        kinds = dict(zip(described["column"], described["type"], strict=True))
        table = self._read(name, kinds)
        if name != "levels" and "levels" in tables:
            for factor, levels in self.levels.groupby("factor")["level"]:
                if kinds.get(factor) == "text":
                    order = pd.concat([levels, table[factor].dropna()]).unique()
                    table[factor] = pd.Categorical(table[factor], order)
                elif kinds.get(factor) == "flag":
                    table[factor] = table[factor].astype("boolean")
        setattr(self, name, table)
        return table

    def analyse(self, *, plan: int | None = None, **options: Any) -> "dict[str, Finding]":
        """Every analysis by name. `options` are those of `flaplab.analysis.registry.analyse`."""
        from flaplab.analysis.registry import RATINGS, Finding, analyse
        from flaplab.analysis.sample import PEOPLE

        plans = sorted(set(self.trials["plan"]))
        if plan not in plans and (plan is not None or plans[1:]):
            raise InputError(
                "Plans differ in their trials, so choose one with plan=. "
                f"These have trials: {', '.join(map(str, plans)) or 'none'}."
            )
        trials, clicks, ratings = (
            table if plan is None else table[table["plan"] == plan]
            for table in (self.trials, self.clicks, self.ratings)
        )
        if len(ratings):
            counted = ratings[ratings["observer"].isin(PEOPLE) & ratings["excluded"].isin([0])]
            return {"ratings": Finding(RATINGS, RATINGS.compute(counted))}
        return analyse(trials, clicks, **options)

    def _read(self, name: str, kinds: dict[str, str]) -> pd.DataFrame:
        parquet = self._folder / f"{name}.parquet"
        path = parquet if parquet.is_file() else self._folder / f"{name}.csv"
        if not path.is_file():
            raise NotFoundError(f"The export has lost its file {path.name}.")
        types = {column: _READ_AS[kind] for column, kind in kinds.items()}
        try:
            with path.open("rb") as file:
                if path is parquet:
                    table = pd.read_parquet(file)
                else:
                    table = pd.read_csv(file, dtype=types, **_ONLY_EMPTY_IS_MISSING)
        except (ValueError, TypeError) as error:
            raise InputError(f"{path.name} is no longer as it was exported: {error}") from error
        if missing := [column for column in kinds if column not in table]:
            raise InputError(
                f"{path.name} has no column {missing[0]}. Was it saved from a spreadsheet?"
            )
        for column, kind in kinds.items():
            cells = table[column]
            if kind == "time":
                table[column] = pd.to_datetime(cells, utc=True, format="ISO8601").dt.as_unit("ms")
            elif kind in ("integer", "flag"):
                table[column] = cells.astype("Int64" if cells.hasnans else "int64")
            elif kind == "text" and path is not parquet:
                guarded = cells.str.startswith("'", na=False)
                table.loc[guarded, column] = cells[guarded].map(unguard)
        return table
