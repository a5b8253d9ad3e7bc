"""Puts finished files into a folder or a zip, so that a failure leaves no half of one."""

import hashlib
import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.caching import keep_file
from app.settings import Settings
from flaplab.errors import InputError


def record_for(settings: Settings, folder: Path, kind: str) -> Path:
    """Lists the files of the last export or report of this kind in a folder."""
    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]
    return settings.cache_folder / "written" / f"{key}.{kind}.json"


@contextmanager
def staged(folder: Path, record: Path | None) -> Iterator[Path]:
    """What is written to the given folder moves into `folder` once all has gone well.

    The files in `record` then go, or simulated ones could stay among people's.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
        yield Path(name)
        written = [path.relative_to(name) for path in files_in(Path(name))]
        for path in written:
            (folder / path).parent.mkdir(exist_ok=True)
            os.replace(name / path, folder / path)
    if record:
        _remove_unchanged(folder, record, sparing=written)
        keep_file(record, json.dumps({str(p): _stamp(folder / p) for p in written}).encode())


def _remove_unchanged(folder: Path, record: Path, sparing: list[Path]) -> None:
    """A file that somebody has edited since is theirs."""
    for name, stamp in json.loads(record.read_bytes()).items() if record.exists() else ():
        with suppress(FileNotFoundError):
            if Path(name) not in sparing and _stamp(folder / name) == stamp:
                (folder / name).unlink()


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def as_one_file(folder: Path) -> Path:
    """The folder's only file, or else a zip of them all."""
    paths = files_in(folder)
    if len(paths) == 1:
        return paths[0]
    with zipfile.ZipFile(folder / "all.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            archive.write(path, path.relative_to(folder))
            path.unlink()
    return folder / "all.zip"
