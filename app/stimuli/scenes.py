"""Makes a set of whole scenes, for studies that ask where an absent object would be."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from app.database.connection import Database
from app.stimuli.importing import read_annotation_file, store_choices
from app.stimuli.report import ImportReport
from app.stimuli.selection import WHOLE_SCENES, PhotographSelector, TrainedOn
from app.stimuli.storage import NewStimulus, new_set
from flaplab.annotations.boxes import Annotations, Photograph, Skipped
from flaplab.annotations.coco_file import coco_id_of
from flaplab.annotations.picture_folder import PictureFolder, list_files
from flaplab.errors import InputError
from flaplab.pictures import Shape, has_picture_suffix
from flaplab.progress import Progress, no_progress
from flaplab.text_files import plain_text

USUALLY_ABSENT = ("car", "person")


def import_scenes(
    database: Database,
    *,
    name: str,
    images: Path,
    annotations: Path | None = None,
    without: Sequence[str] | None = None,
    count: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
    progress: Progress = no_progress,
) -> ImportReport:
    """Scenes with none of `without` annotated, or every picture of a bare folder."""
    with new_set(database, name) as draft:
        skipped = Skipped(by_box=False)
        if annotations:
            folder = PictureFolder(images)
            found = read_annotation_file(annotations, progress, encoding)
            without = _as_declared(USUALLY_ABSENT if without is None else without, found)
            files = _lacking(without, folder.locate(found.photographs, skipped), skipped)
        else:
            files = _pictures_in(images, skipped)
        selector = PhotographSelector(
            lambda photograph: images / files[photograph],
            _whole_scene,
            TrainedOn(database.settings.models_folder),
            skipped,
            progress,
        )
        choices = selector.choose(list(files), [WHOLE_SCENES], per_category=count, seed=seed)
        return store_choices(
            draft,
            selector,
            choices,
            source=(annotations or images.resolve()).name,
            without=list(without or ()),
            absence_checked=annotations is not None,
            count=count,
            seed=seed,
        )


def _whole_scene(photograph: Photograph, path: Path, shape: Shape) -> list[NewStimulus]:
    return [
        NewStimulus(photograph.id, None, None, dict(photograph.present()), photograph.attributes)
    ]


def _as_declared(names: Sequence[str], found: Annotations) -> list[str]:
    """A category that nobody looked for is not known to be absent."""
    declared = [category.casefold() for category in found.declared_categories]
    wanted = [plain_text(name).casefold() for name in names]
    for name in wanted:
        if name not in declared:
            nearest = ", ".join(difflib.get_close_matches(name, declared, n=5, cutoff=0))
            raise InputError(
                f"The annotations have no category {name!r}, so they cannot show that a scene "
                f"lacks it. Name the absent categories under Without, or with --without. "
                f"The nearest are: {nearest}."
            )
    return [category for category in found.declared_categories if category.casefold() in wanted]


def _lacking(
    absent: Sequence[str], files: dict[Photograph, str], skipped: Skipped
) -> dict[Photograph, str]:
    lacking = {}
    for photograph, file in files.items():
        present = photograph.present()  # crowds too
        if shown := [name for name in absent if name in present]:
            skipped.add_photograph(f"scene shows {shown[0]}", photograph)
        else:
            lacking[photograph] = file
    return lacking


def _pictures_in(folder: Path, skipped: Skipped) -> dict[Photograph, str]:
    files = {}
    for file in list_files(folder):
        if has_picture_suffix(file):
            files[Photograph(plain_text(file), file, coco_id=coco_id_of(file))] = file
        else:
            skipped.add("file is not a picture that can be read", file)
    return files
