"""The formats in which a study can be exported."""

from enum import StrEnum


class Format(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    PSYCH_DS = "psych-ds"
