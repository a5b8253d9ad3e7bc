"""A COCO file with its pictures, as targets to hide."""

from dataclasses import dataclass
from pathlib import Path

from flaplab.annotations.boxes import Skipped, Target, with_boxes
from flaplab.annotations.coco_file import read_annotations
from flaplab.annotations.picture_folder import PictureFolder
from flaplab.annotations.placement import DrawnOn, place_targets
from flaplab.errors import UnusableError
from flaplab.pictures import read_shape


@dataclass(frozen=True, slots=True)
class Coco:
    categories: list[str]  # those with at least one object, in the file's order
    targets: list[Target]
    skipped: Skipped


def read_coco(path: Path, images_folder: Path, *, drawn_on: DrawnOn | None = None) -> Coco:
    """Every usable target, placed on its picture as `open_photograph` gives it."""
    folder = PictureFolder(Path(images_folder))
    annotations = read_annotations(Path(path))
    skipped = annotations.skipped
    targets = []
    files = folder.locate(annotations.photographs, skipped)
    for photograph in with_boxes(files, skipped):
        picture = Path(images_folder, files[photograph])
        try:
            targets += place_targets(photograph, picture, read_shape(picture), skipped, drawn_on)
        except UnusableError as reason:
            skipped.add_photograph(reason, photograph)
    return Coco(annotations.categories, targets, skipped)
