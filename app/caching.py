"""Writes files of the cache, all of which can be made again."""

import os
import uuid
from contextlib import suppress
from pathlib import Path


def keep_file(path: Path, content: bytes) -> None:
    """Readers find the whole file or none. A full disk costs only speed."""
    partial = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
