"""Lists and counts as they stand in an English sentence."""

from collections.abc import Iterable


def listed(items: Iterable[object], word: str = "and") -> str:
    *others, last = [*map(str, items)] or [""]
    return f"{', '.join(others)} {word} {last}" if others else last


def level_text(level: object) -> str:
    """A factor's level. None is one that does not apply."""
    if isinstance(level, bool):
        return "yes" if level else "no"
    return f"{level:.12g}" if isinstance(level, float) else "" if level is None else str(level)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
