"""Carries the lab's models folder in a backup, in one more table that only backups have."""

import filecmp
import shutil
from functools import partial
from pathlib import Path

from sqlalchemy import (
    Column,
    Connection,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    insert,
    inspect,
    select,
)

from flaplab.errors import ConflictError, InputError
from flaplab.progress import Progress

PIECE_BYTES = 16_000_000  # SQLite holds at most 1 GB in a row

model_files = Table(
    "model_files",
    MetaData(),
    Column("path", Text, primary_key=True),
    Column("piece", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)


def pack_models(folder: Path, backup: Connection, progress: Progress) -> int:
    """Returns how many files there are. An unfinished training's checkpoint is left out."""
    model_files.create(backup)
    names = [name for name in _files_in(folder) if not name.match("*/checkpoint.*")]
    for done, name in enumerate(names, 1):
        row = insert(model_files).values(path=name.as_posix())
        with (folder / name).open("rb") as file:
            backup.execute(row, {"piece": 0, "content": file.read(PIECE_BYTES)})  # even if empty
            for piece, content in enumerate(iter(partial(file.read, PIECE_BYTES), b""), 1):
                backup.execute(row, {"piece": piece, "content": content})
        progress("Copying models", done, len(names))
    return len(names)


def unpack_models(backup: Connection, folder: Path, scratch: Path) -> None:
    """Adds to `folder`, and changes nothing in it. `scratch` is a new, temporary folder."""
    if not inspect(backup).has_table(model_files.name):
        return
    for row in backup.execute(select(model_files).order_by(*model_files.primary_key)):
        path = (scratch / row.path).resolve()
        if not path.is_relative_to(scratch.resolve()):
            raise InputError(f"The backup names a file outside its models: {row.path!r}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(row.content)
    missing = []
    for name in _files_in(scratch):
        if not (folder / name).exists():
            missing.append(name)
        elif not filecmp.cmp(scratch / name, folder / name, shallow=False):
            raise ConflictError(
                f"{folder / name} differs from the backup's. Move it away, or restore into a new "
                "FLAPLAB_HOME."
            )
    for name in missing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(scratch / name, folder / name)


def _files_in(folder: Path) -> list[Path]:

    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
