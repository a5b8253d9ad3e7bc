"""Scenes from a folder of pictures, a COCO annotation file and a table of scene labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from flaplab.annotations.boxes import Photograph, Skipped
from flaplab.annotations.coco_file import read_annotations
from flaplab.annotations.picture_folder import PictureFolder, list_files
from flaplab.annotations.placement import DrawnOn, placement
from flaplab.errors import InputError, UnusableError
from flaplab.expectations.scenes import ScenePicture, category_key
from flaplab.pictures import read_picture_file, read_shape
from flaplab.tabular import Table, read_table

Picture = TypeVar("Picture")
FILE_HEADINGS = ["image", "picture", "file", "scene", "stimulus"]


class SceneFiles:
    """The three sources are joined by the picture that each of their names leads to."""

    def __init__(
        self,
        images: Path,
        annotations: Path | None = None,
        labels: Path | None = None,
        drawn_on: DrawnOn | None = None,
        labels_encoding: str | None = None,
    ) -> None:
        self.skipped = Skipped()
        self._images, self._drawn_on = images, drawn_on
        photographs = read_annotations(annotations).photographs if annotations else []
        self._folder = PictureFolder(images)
        self._labels = self._read_labels(labels, labels_encoding) if labels else {}
        located = self._folder.locate(photographs, self.skipped)
        self._photographs = {images / file: photograph for photograph, file in located.items()}
        if annotations and not self._photographs:
            raise InputError(f"None of the pictures that {annotations.name} lists is in {images}.")

    def named(self, file_names: Mapping[str, str]) -> list[ScenePicture]:
        """A scene for each name, from its file. A missing picture is an error."""
        missing = Skipped()
        paths = self._paths(file_names.values(), missing)
        scenes = [self._scene(name, paths[f]) for name, f in file_names.items() if f in paths]
        if missing.counts:
            raise InputError(f"Rated scenes in {self._images}: {'; '.join(missing.lines())}.")
        return scenes

    def annotated(self) -> list[ScenePicture]:
        """Every picture of the annotation file, those with no object included."""
        return self._usable(list(self._photographs), self._boxed_scene)

    def everything(self) -> list[ScenePicture]:
        return self._usable([self._images / file for file in list_files(self._images)], self._scene)

    def _paths(self, file_names: Iterable[str], missing: Skipped) -> dict[str, Path]:
        wanted = [Photograph(name, name) for name in dict.fromkeys(file_names)]
        located = self._folder.locate(wanted, missing)
        return {photograph.id: self._images / file for photograph, file in located.items()}

    def _usable(
        self, paths: list[Path], build: Callable[[str, Path], ScenePicture]
    ) -> list[ScenePicture]:
        scenes = []
        for path in paths:
            name = path.relative_to(self._images).as_posix()
            try:
                read_shape(path)
                scenes.append(build(name, path))
            except UnusableError as reason:
                self.skipped.add(str(reason), name)
        if not scenes:
            reasons = "".join(f" {line}." for line in self.skipped.lines())
            raise InputError(f"{self._images} has no usable picture.{reasons}")
        return scenes

    def _scene(self, name: str, path: Path) -> ScenePicture:
        photograph = self._photographs.get(path)
        return ScenePicture(
            name,
            partial(read_picture_file, path),
            objects=set(photograph.present()) if photograph else None,
            label=self._labels.get(path),
            image_id=photograph.id if photograph else None,
            annotated_size=photograph.size if photograph else None,
        )

    def _boxed_scene(self, name: str, path: Path) -> ScenePicture:
        photograph = self._photographs[path]
        place = placement(photograph, read_shape(path), self._drawn_on)
        boxes = defaultdict(list)
        for index, category in enumerate(photograph.categories):
            with suppress(UnusableError):  # the object still counts as present
                boxes[category].append(place(photograph.box(index)))
        return replace(self._scene(name, path), boxes=dict(boxes))

    def _read_labels(self, path: Path, encoding: str | None) -> dict[Path, str]:
        table = read_label_table(path, encoding)
        paths = self._paths((row["file_name"] for row in table), Skipped())
        if not (labels := labels_by_picture(table, paths)):
            raise InputError(f"{path.name} labels none of the pictures in {self._images}.")
        return labels


def read_label_table(path: Path, encoding: str | None) -> Table:
    return read_table(
        path,
        required=["file_name", "label"],
        aliases={"file_name": FILE_HEADINGS, "label": ["scene label", "place", "category"]},
        encoding=encoding,
    )


def labels_by_picture(table: Table, pictures: Mapping[str, Picture]) -> dict[Picture, str]:
    """`pictures` gives the one that each file name stands for."""
    labels: dict[Picture, str] = {}
    for row in table:
        picture, label = pictures.get(row["file_name"]), category_key(row["label"])
        if picture and label and labels.setdefault(picture, label) != label:
            raise row.error(f"{row['file_name']} has a second label, {label!r}.")
    return labels
