"""Which objects are where in each photograph of a COCO file. No picture is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from flaplab.annotations.boxes import Target
from flaplab.annotations.coco_file import read_annotations
from flaplab.errors import InputError


@dataclass(frozen=True)
class Layouts:
    """One row for each object. A photograph's rows are together."""

    categories: list[str]
    photographs: NDArray[np.int64]  # numbered from 0
    labels: NDArray[np.int64]
    boxes: NDArray[np.float32]  # left, top, right and bottom, in fractions of the photograph
    coco_ids: list[int]

    @classmethod
    def of(cls, targets: Sequence[Target], categories: list[str]) -> "Layouts":
        targets = sorted(targets, key=lambda target: str(target.path))
        _, photographs = np.unique([str(target.path) for target in targets], return_inverse=True)
        labels = np.array([categories.index(target.category) for target in targets])
        boxes = [np.divide(target.box, target.size * 2) for target in targets]
        coco_ids = {target.coco_id for target in targets if target.coco_id is not None}
        return cls(categories, photographs, labels, _edges(np.array(boxes)), sorted(coco_ids))

    def counts(self) -> NDArray[np.float32]:
        """(photographs, categories)."""
        counts = np.zeros((self.photographs[-1] + 1, len(self.categories)), np.float32)
        np.add.at(counts, (self.photographs, self.labels), 1)
        return counts


def read_layouts(path: Path, categories: list[str] | None = None) -> Layouts:
    """With `categories`, objects of any other are left out."""
    annotations = read_annotations(path)
    categories = categories or annotations.categories
    numbers = {category.casefold(): number for number, category in enumerate(categories)}
    labels, boxes, coco_ids = [], [], []
    for photograph in annotations.photographs:
        own = np.array([numbers.get(name.casefold(), -1) for name in photograph.categories])
        if photograph.size is None or not (own >= 0).any():
            continue
        labels.append(own[own >= 0])
        boxes.append(
            (np.reshape(photograph.coordinates, (-1, 4)) / (photograph.size * 2))[own >= 0]
        )
        if photograph.coco_id is not None:
            coco_ids.append(photograph.coco_id)
    if not labels:
        raise InputError(
            f"{path} has no image with a width, a height and a box of a category to be learnt."
        )
    photographs = np.repeat(np.arange(len(labels)), [len(own) for own in labels])
    return Layouts(
        categories, photographs, np.concatenate(labels), _edges(np.concatenate(boxes)), coco_ids
    )


def _edges(boxes: NDArray[np.float64]) -> NDArray[np.float32]:
    """From x, y, width and height."""
    edges = boxes.astype(np.float32)
    edges[:, 2:] += edges[:, :2]
    return edges.clip(0, 1)


def draw_chances(
    photographs: NDArray[np.int64], labels: NDArray[np.int64], evenness: float
) -> NDArray[np.float64]:
    """How often to learn from each object.

    A photograph counts once for each of its categories, however many of one it holds. An
    `evenness` of 0 leaves the categories as common as they are, and 1 makes them equally so.
    """
    _, group, sizes = np.unique(
        photographs * (labels.max() + 1) + labels, return_inverse=True, return_counts=True
    )
    chances = 1 / sizes[group]
    chances /= np.bincount(labels, chances)[labels] ** evenness
    return chances / chances.sum()
