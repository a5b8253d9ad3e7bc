"""The science of scene-context studies, as a plain library: no web, database or torch."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flaplab.export import Export


def load(folder: str | PathLike[str]) -> "Export":
    """The tables of a CSV or Parquet export, from its folder or its zip."""
    from flaplab.export import Export  # pandas is slow to import, and the server needs none

    return Export(folder)
