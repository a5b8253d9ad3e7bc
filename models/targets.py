"""From COCO files to what a model is trained or tested on."""

import hashlib
import re
from collections.abc import Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from flaplab.annotations.boxes import Target
from flaplab.annotations.placement import DrawnOn
from flaplab.cards import TrainingPictures
from flaplab.coco import read_coco
from flaplab.errors import InputError, UnusableError
from flaplab.geometry import Viewing
from flaplab.pictures import open_photograph, perceptual_hash, read_picture_file
from flaplab.rendering import Scene, render_scene
from flaplab.tabular import read_table
from flaplab.tabular.sources import open_grids
from models.progress import console, tracked

WORD = re.compile(r"[^\s,;|\"']+")


def read_targets(
    annotations: Path,
    images: Path,
    ids_file: Path | None = None,
    *,
    drawn_on: DrawnOn | None = None,
    ids_encoding: str | None = None,
) -> list[Target]:
    """Every usable target, or those whose annotation ids a text file lists."""
    coco = read_coco(annotations, images, drawn_on=drawn_on)
    if not coco.targets:
        raise InputError("\n".join([f"{annotations} has no usable target.", *coco.skipped.lines()]))
    if ids_file is None:
        for line in coco.skipped.lines():
            console.print(f"Skipped {line}")
        return coco.targets
    by_id = {target.id: target for target in coco.targets}
    ids = dict.fromkeys(_listed_ids(ids_file, by_id, ids_encoding))
    if unknown := [name for name in ids if name not in by_id]:
        raise InputError(
            f"{len(unknown)} of the ids in {ids_file} name no usable annotation of {annotations}, "
            f"such as {unknown[0][:40]!r}. List annotation ids, one a line."
        )
    if not ids:
        raise InputError(f"{ids_file} lists no annotation ids.")
    return [by_id[name] for name in ids]


def _listed_ids(path: Path, known: Container[str], encoding: str | None) -> list[str]:
    """A bare list, or the id column of a table."""
    grids = open_grids(path, path.name, encoding)
    records = (cells for grid in grids[:1] for _, cells in grid.records)
    rows = [words for cells in records if (words := WORD.findall(" ".join(cells)))]
    if rows and rows[0][0] not in known and not rows[0][0][0].isdigit():
        table = read_table(
            path, required=["id"], aliases={"id": ["annotation id", "target"]}, encoding=encoding
        )
        rows = [[row["id"]] for row in table]
    if len(rows) > 1 and any(len(row) > 1 for row in rows):
        raise InputError(f"{path} has several columns. Add a header that names one of them id.")
    return [word.removesuffix(".0") for row in rows for word in row]


def scene_of(target: Target, viewing: Viewing) -> Scene:
    return render_scene(open_photograph(read_picture_file(target.path)), target.box, viewing)


def hash_pictures(paths: Iterable[Path]) -> dict[Path, str]:
    """Each picture's perceptual hash. One that cannot be decoded is reported and left out."""
    unique = list(dict.fromkeys(paths))
    with ThreadPoolExecutor() as pool:
        hashes = list(tracked(pool.map(_hash_picture, unique), "Reading pictures", len(unique)))
    return {path: phash for path, phash in zip(unique, hashes, strict=True) if phash}


def training_pictures(targets: Sequence[Target], hashes: dict[Path, str]) -> TrainingPictures:
    """What a card lists as `trained_on`."""
    return TrainingPictures(
        coco_ids=sorted({target.coco_id for target in targets if target.coco_id is not None}),
        phashes=sorted({hashes[target.path] for target in targets}),
    )


def targets_digest(targets: Sequence[Target]) -> str:
    """Tells whether a run is resumed on the same data."""
    digest = hashlib.sha256()
    for target in targets:
        digest.update(repr((target.path.name, target.category, target.box)).encode())
    return digest.hexdigest()


def _hash_picture(path: Path) -> str | None:
    try:
        return perceptual_hash(open_photograph(read_picture_file(path)))
    except UnusableError as reason:
        console.print(f"Skipped {path}: {reason}")
        return None
