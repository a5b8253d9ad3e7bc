"""What a setting can declare about itself, for when a study crosses a list of its levels."""

from dataclasses import dataclass
from typing import Any

Level = int | float | bool | str


@dataclass(frozen=True)
class factor:
    """In `Annotated`, says more about a setting for when it is a list."""

    column: str = ""  # its name in results, if not the setting's own
    # An earlier setting of the section, and then those of its levels at which this one applies.
    only_if: tuple[Any, ...] = ()
    models: bool = True  # False if one play by a model serves all of its levels
    # The default, for the setting that a task is about. It is a factor even with one level.
    levels: tuple[Level, ...] = ()
