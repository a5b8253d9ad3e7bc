"""Training trials: a photograph cut and mirrored at random, with one object hidden."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from flaplab.annotations.boxes import Target
from flaplab.geometry import Box, Viewing
from flaplab.pictures import open_photograph, read_picture_file
from flaplab.rendering import Scene, render_scene

MOST_OTHERS = 48
LARGEST_CUT = 0.3  # of the width, and of the height


class Answer(NamedTuple):
    """What a network should learn to say. It is never shown any of this."""

    label: Tensor
    other_boxes: Tensor  # (MOST_OTHERS, 4) in fractions of the frame
    other_labels: Tensor  # -1 is padding


class Variations:
    """Makes any number of different trials of each target."""

    def __init__(
        self, targets: Sequence[Target], categories: list[str], viewing: Viewing, seed: int
    ) -> None:
        self.viewing, self.seed = viewing, seed
        self.labels = {category: label for label, category in enumerate(categories)}
        self.by_picture: dict[Path, list[Target]] = defaultdict(list)
        for target in targets:
            self.by_picture[target.path].append(target)

    def rng(self, target: Target, number: int) -> np.random.Generator:
        name = zlib.crc32(f"{target.path.name} {target.box}".encode())
        return np.random.default_rng([self.seed, name, number])

    def trial(self, target: Target, rng: np.random.Generator) -> tuple[Scene, Answer]:
        others = [other for other in self.by_picture[target.path] if other.id != target.id]
        objects = [target, *others[:MOST_OTHERS]]
        edges = np.array([each.box for each in objects], float)
        edges[:, 2:] += edges[:, :2]
        photograph = open_photograph(read_picture_file(target.path))

        cut = _cut_round(edges[0], photograph.size, rng)
        photograph = photograph.crop(cut)
        edges = (edges - cut[:2] * 2).clip(0, photograph.size * 2)
        if rng.random() < 0.5:
            photograph = photograph.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
            edges[:, 0::2] = photograph.width - edges[:, 2::-2]

        box = Box(*edges[0, :2], *edges[0, 2:] - edges[0, :2])
        labels = np.array([self.labels[each.category] for each in objects])
        labels[1:][(edges[1:, 2:] <= edges[1:, :2]).any(1)] = -1  # cut off
        padding = MOST_OTHERS + 1 - len(objects)
        return render_scene(photograph, box, self.viewing), Answer(
            torch.tensor(labels[0]),
            torch.tensor(np.pad(edges[1:] / (photograph.size * 2), ((0, padding), (0, 0)))).float(),
            torch.tensor(np.pad(labels[1:], (0, padding), constant_values=-1)),
        )


def _cut_round(
    box: np.ndarray, size: tuple[int, int], rng: np.random.Generator
) -> tuple[int, int, int, int]:
    """A part of the photograph that holds the whole box."""
    lost = rng.uniform(0, LARGEST_CUT) * rng.uniform(0.5, 1, 2) * size
    before = lost * rng.random(2)
    left, top = np.minimum(before, box[:2]).astype(int).tolist()
    right, bottom = np.ceil(np.maximum(size - lost + before, box[2:])).astype(int).tolist()
    return left, top, min(right, size[0]), min(bottom, size[1])
