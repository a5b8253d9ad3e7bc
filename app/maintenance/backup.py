"""A backup is one SQLite file with every table, picture and model, whatever the engine."""

import filecmp
import shutil
import tempfile
from functools import partial
from pathlib import Path

from sqlalchemy import (
    URL,
    Column,
    Connection,
    Engine,
    Integer,
    LargeBinary,
    MetaData,
    NullPool,
    Table,
    Text,
    create_engine,
    delete,
    func,
    insert,
    inspect,
    select,
)
from sqlalchemy.exc import DatabaseError

from app.database.connection import Database
from app.maintenance.upgrading import upgrade
from app.records.tables import metadata
from app.records.tables.accounts import users
from app.records.tables.scoring import category_lists
from app.records.tables.stimuli import stimulus_sets
from flaplab.errors import ConflictError, InputError
from flaplab.progress import Progress


def back_up(database: Database, path: Path, progress: Progress) -> int:
    """Copies one moment, while the study runs on. Returns how many models' files it holds."""
    if path.exists():
        raise ConflictError(f"{path} exists already")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist")
    with database.read() as connection:
        # A cron job without the server's settings would otherwise back up an empty database.
        if not _in_use(connection):
            raise InputError(
                f"There is nothing to back up in {database.url}. Are FLAPLAB_HOME and "
                "FLAPLAB_DATABASE_URL set as they are for the server?"
            )
    # The folder is private, and a backup that is cut short never gets the name.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        unfinished = Path(folder, "backup")
        unfinished.touch(0o600)
        try:
            with _file_engine(unfinished).begin() as target:
                upgrade(target)
                with database.snapshot() as source:
                    _copy(source, target, progress)
                files = pack_models(database.settings.models_folder, target, progress)
        except DatabaseError as error:
            raise InputError(f"The backup failed: {error.orig}") from None
        unfinished.replace(path)
    return files


def restore(database: Database, path: Path, progress: Progress) -> None:
    """Fills an unused database, in one transaction. The backup itself is left as it is."""
    with tempfile.TemporaryDirectory(dir=database.settings.home) as folder:
        copy = Path(shutil.copyfile(path, Path(folder, "backup")))
        # A server's own file keeps its newest rows in a log beside it.
        if (log := Path(f"{path}-wal")).exists():
            shutil.copyfile(log, f"{copy}-wal")
        try:
            with _file_engine(copy).begin() as source:
                if not inspect(source).has_table("picture_files"):
                    raise InputError(f"{path} is not a Flaplab backup")
                upgrade(source)
                with database.write() as target:
                    _clear(target)
                    _copy(source, target, progress)
                    unpack_models(source, database.settings.models_folder, Path(folder, "models"))
        except DatabaseError as error:
            raise InputError(f"Nothing was restored from {path}: {error.orig}") from None


def _file_engine(path: Path) -> Engine:
    return create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool)


def _in_use(connection: Connection) -> bool:
    """Whether it holds any stimuli, lists of names or passwords."""
    signs_of_use = [
        select(stimulus_sets.c.id),
        select(category_lists.c.id),
        select(users.c.id).where(users.c.password_hash.is_not(None)),
    ]
    return any(connection.scalar(query.limit(1)) for query in signs_of_use)


def _clear(target: Connection) -> None:
    if _in_use(target):
        raise ConflictError(
            "This database is in use. Restore into a new FLAPLAB_HOME or an empty Postgres one."
        )
    for table in reversed(metadata.sorted_tables):
        target.execute(delete(table))


def _copy(source: Connection, target: Connection, progress: Progress) -> None:
    tables = metadata.sorted_tables
    total = sum(source.scalar(select(func.count()).select_from(table)) or 0 for table in tables)
    done = 0
    for table in tables:
        has_files = any(isinstance(column.type, LargeBinary) for column in table.columns)
        query = select(table).execution_options(yield_per=20 if has_files else 5000)
        for rows in source.execute(query).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
            progress("Copying", done := done + len(rows), total)
        serial = table.autoincrement_column
        if serial is not None and target.dialect.name == "postgresql":
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(select(func.setval(sequence, func.max(serial))))


PIECE_BYTES = 16_000_000  # SQLite holds at most 1 GB in a row

# The lab's models folder, in a table that only backups have.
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
