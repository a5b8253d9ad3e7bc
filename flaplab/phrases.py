"""Lists and counts as they stand in an English sentence."""

from collections.abc import Iterable


def listed(items: Iterable[object], word: str = "and") -> str:
    *others, last = [*map(str, items)] or [""]
    return f"{', '.join(others)} {word} {last}" if others else last


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
