"""Settings of the garbage collector, for processes that import much and read rows in bulk."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_garbage_rarely() -> None:
    """By default every 700 new objects start a search for cycles, and a full one stalls a crowd."""
    gc.freeze()  # what has been imported stays
    gc.set_threshold(100_000, 20, 20)


@contextmanager
def importing() -> Iterator[None]:
    """Imports leave no garbage, and searching them for it takes a tenth of their time or more."""
    gc.disable()
    try:
        yield
    finally:
        collect_garbage_rarely()
        gc.enable()
