"""Whatever else an annotation file says of a box or a picture, kept as text by name."""

import re
from collections.abc import Iterable

from flaplab.text_files import plain_text

MOST_ATTRIBUTES = 100
LONGEST_VALUE = 500
# How R, pandas and Excel write an empty cell. "none" is left alone, since it names levels.
MISSING = {"", "na", "nan", "#n/a", "<na>"}


def attribute_name(heading: str) -> str:
    """Like scene_id for "Scene ID", so that it can head a column of results."""
    return re.sub(r"\W+", "_", plain_text(heading).casefold()).strip("_")[:80]


def attributes_from(given: Iterable[tuple[str, object]]) -> dict[str, str]:
    """Those that have a name and hold one value."""
    found: dict[str, str] = {}
    for heading, value in given:
        if isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, str | int | float) and len(found) < MOST_ATTRIBUTES:
            name, text = attribute_name(heading), plain_text(value)[:LONGEST_VALUE]
            if name and text.casefold() not in MISSING:
                found.setdefault(name, text)
    return found
