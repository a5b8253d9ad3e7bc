"""Training trials: a photograph cut and mirrored at random, with one object hidden."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import Dataset

from flaplab.annotations.boxes import Target
from flaplab.geometry import Box, Viewing
from flaplab.pictures import open_photograph, read_picture_file
from flaplab.rendering import render_scene

MOST_OTHERS = 48
LARGEST_CUT = 0.3  # of the width, and of the height


class Example(NamedTuple):
    sharp: Tensor  # (height, width, 3) bytes
    flap: Tensor  # pixel edges
    label: Tensor
    # The other objects teach the reader to find things. It is never shown them.
    other_boxes: Tensor  # in fractions of the frame
    other_labels: Tensor  # -1 is padding


class Examples(Dataset[Example]):
    """The nth example hides the nth of `drawn`."""

    def __init__(
        self, drawn: Sequence[Target], targets: Sequence[Target], categories: list[str], seed: int
    ) -> None:
        self.drawn, self.seed = drawn, seed
        self.labels = {category: label for label, category in enumerate(categories)}
        self.by_picture: dict[Path, list[Target]] = defaultdict(list)
        for target in targets:
            self.by_picture[target.path].append(target)

    def __len__(self) -> int:
        return len(self.drawn)

    def __getitem__(self, index: int) -> Example:
        target, rng = self.drawn[index], np.random.default_rng([self.seed, index])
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

        scene = render_scene(
            photograph, Box(*edges[0, :2], *edges[0, 2:] - edges[0, :2]), Viewing()
        )
        labels = np.array([self.labels[each.category] for each in objects])
        labels[1:][(edges[1:, 2:] <= edges[1:, :2]).any(1)] = -1  # cut off
        padding = MOST_OTHERS + 1 - len(objects)
        return Example(
            torch.from_numpy(scene.sharp),
            torch.tensor(scene.flap),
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
