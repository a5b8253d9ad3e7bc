"""Splits long lists of ids, since a statement takes only so many parameters."""

from collections.abc import Iterator, Sequence

IDS_IN_ONE_QUERY = 10_000


def pieces(ids: Sequence[int], size: int = IDS_IN_ONE_QUERY) -> Iterator[list[int]]:
    for start in range(0, len(ids), size):
        yield list(ids[start : start + size])
