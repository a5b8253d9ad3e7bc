"""Writes and reads files of the cache, all of which can be made again."""

import mmap
import os
import zlib
from contextlib import suppress
from pathlib import Path

from flaplab.files import atomic_write

CHECKSUM_BYTES = 4

# The size and time of each file when its checksum last held.
_sound: dict[Path, tuple[int, int]] = {}


def keep_file(path: Path, content: bytes) -> None:
    """Readers find the whole file or none. A full disk costs only speed."""
    with suppress(OSError), atomic_write(path) as partial:
        partial.write_bytes(content)


def keep_checked(path: Path, content: bytes) -> None:
    keep_file(path, content + _checksum(content))


def read_checked(path: Path) -> memoryview | None:
    """What `keep_checked` wrote, or None if it is missing or damaged.

    The file is mapped, so a caller reads only the part that it uses.
    """
    try:
        with path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError):  # an empty file cannot be mapped
        return None
    content, stamp = mapped[:-CHECKSUM_BYTES], (status.st_size, status.st_mtime_ns)
    if _sound.get(path) != stamp:
        if _checksum(content) != mapped[-CHECKSUM_BYTES:]:
            return None
        _sound[path] = stamp
    return content


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)
