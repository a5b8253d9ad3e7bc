"""A run's files wait in the database as one zip, so that a worker anywhere can read them."""

import io
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from fastapi import UploadFile

from flaplab.errors import InputError
from flaplab.expectations.choices import GivenFiles

MOST_BYTES = 500_000_000


def pack_files(uploads: Mapping[str, UploadFile]) -> bytes:
    """`uploads` go by the fields of `GivenFiles`."""
    if sum(each.size or 0 for each in uploads.values()) > MOST_BYTES:
        raise InputError(f"Together the files may have {MOST_BYTES // 10**6} MB.")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for role, upload in uploads.items():
            name = PureWindowsPath(upload.filename or "").name[-80:].strip(". ") or role
            with archive.open(f"{role}/{name}", "w") as packed:
                shutil.copyfileobj(upload.file, packed)
    return content.getvalue()


def unpack_files(content: bytes | None, folder: Path) -> GivenFiles:
    if content is None:
        return GivenFiles()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        paths = (Path(archive.extract(name, folder)) for name in archive.namelist())
        return GivenFiles(**{path.parent.name: path for path in paths})  # type: ignore[arg-type]
