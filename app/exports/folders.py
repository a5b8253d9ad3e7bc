"""Makes one download of a folder's files."""

import zipfile
from pathlib import Path


def as_one_file(folder: Path) -> Path:
    """The folder's only file, or else a zip of them all."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    if len(paths) == 1:
        return paths[0]
    with zipfile.ZipFile(folder / "all.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            archive.write(path, path.relative_to(folder))
            path.unlink()
    return folder / "all.zip"
