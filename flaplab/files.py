"""Writes a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Gives a hidden path with the same suffix, whose file replaces `path` if all goes well.

    Readers find the old file or the new one, whoever else is writing it at the same time.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix[:10]}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
