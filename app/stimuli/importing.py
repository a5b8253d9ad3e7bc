"""Makes a set of targets from a COCO file or a table of boxes."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from app.database.connection import Database
from app.stimuli.report import ImportReport
from app.stimuli.selection import ChosenPhotograph, Locate, PhotographSelector, TrainedOn
from app.stimuli.storage import DraftSet, NewPhotograph, NewStimulus, new_set
from flaplab.annotations.box_table import TABLE_SUFFIXES, read_box_table
from flaplab.annotations.boxes import Annotations, Photograph, with_boxes
from flaplab.annotations.coco_file import read_annotations
from flaplab.annotations.picture_folder import PictureFolder
from flaplab.annotations.placement import DrawnOn, place_targets
from flaplab.errors import InputError
from flaplab.pictures import Shape, read_picture_file
from flaplab.progress import Progress, no_progress


def import_boxes(
    database: Database,
    *,
    name: str,
    annotations: Path,
    images: Path,
    per_category: int | None = None,
    seed: int = 0,
    drawn_on: DrawnOn | None = None,
    encoding: str | None = None,
    progress: Progress = no_progress,
) -> ImportReport:
    """Every usable box, or with `per_category` a balanced sample of one target a photograph."""
    with new_set(database, name) as draft:
        folder = PictureFolder(images)
        found = read_annotation_file(annotations, progress, encoding)
        files = folder.locate(found.photographs, found.skipped)
        return add_targets(
            draft,
            found,
            files,
            lambda photograph: images / files[photograph],
            source=annotations.name,
            per_category=per_category,
            seed=seed,
            drawn_on=drawn_on,
            progress=progress,
        )


def read_annotation_file(
    path: Path, progress: Progress, encoding: str | None = None
) -> Annotations:
    if not path.is_file():
        raise InputError(f"The annotation file {path} does not exist or is not a file.")
    if path.name.lower().endswith((*TABLE_SUFFIXES, ".txt")):
        return read_box_table(path, encoding)
    return read_annotations(path, partial(progress, "Reading annotations"), encoding)


def add_targets(
    draft: DraftSet,
    found: Annotations,
    available: Iterable[Photograph],
    locate: Locate,
    *,
    source: str,
    per_category: int | None,
    seed: int,
    drawn_on: DrawnOn | None,
    progress: Progress,
) -> ImportReport:
    def targets(photograph: Photograph, path: Path, shape: Shape) -> list[NewStimulus]:
        placed = place_targets(photograph, path, shape, found.skipped, drawn_on)
        return [NewStimulus(t.id, t.category, t.box, t.others, t.attributes) for t in placed]

    photographs = list(with_boxes(available, found.skipped))
    training = TrainedOn(draft.database.settings.models_folder)
    selector = PhotographSelector(locate, targets, training, found.skipped, progress)
    chosen = selector.choose(photographs, found.categories, per_category=per_category, seed=seed)
    sampling = {} if per_category is None else {"per_category": per_category, "seed": seed}
    return store_choices(draft, selector, chosen, source=source, **sampling)


def store_choices(
    draft: DraftSet,
    selector: PhotographSelector,
    choices: Iterable[ChosenPhotograph],
    **settings: Any,
) -> ImportReport:
    report = ImportReport(draft.name, selector.skipped, shortfalls=selector.shortfalls)
    for choice in choices:
        photograph, picture = choice.photograph, choice.picture
        content = read_picture_file(choice.path)
        if hashlib.sha256(content).hexdigest() != picture.sha256:
            raise InputError(f"{choice.path} changed during the import. Nothing was imported.")
        draft.add(
            NewPhotograph(
                content,
                picture,
                photograph.file_name,
                choice.stimuli,
                photograph.coco_id,
                photograph.credit,
            )
        )
        report.attributes |= {name: None for s in choice.stimuli for name in s.attributes or ()}
        report.stimuli += len(choice.stimuli)
        report.categories.update(s.category for s in choice.stimuli if s.category)
        if picture.sha256 not in report.pictures:
            report.pictures.add(picture.sha256)
            report.trained_on += selector.training.includes(choice)
    if not report.stimuli:
        reasons = "".join(f"\n  {line}" for line in report.skipped.lines())
        raise InputError(f"Nothing in {settings['source']} is usable, so no set was made.{reasons}")
    draft.origin = report.origin(**settings)
    return report
