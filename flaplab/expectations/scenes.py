"""The pictures that are rated, predicted or searched, with what is annotated in them."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from flaplab.errors import InputError, UnusableError
from flaplab.geometry import Box, Size
from flaplab.pictures import open_photograph, read_shape


@dataclass(frozen=True, eq=False)
class ScenePicture:
    name: str  # the `stimulus` of its ratings
    read: Callable[[], bytes]  # the picture file's content
    objects: Collection[str] | None = None  # None when the scene was never annotated
    boxes: Mapping[str, Sequence[Box]] = field(default_factory=dict)  # pixels, by category
    label: str | None = None  # the kind of place, such as "highway"
    image_id: str | None = None  # what a COCO results file calls it
    annotated_size: Size | None = None  # the pixels that such a file measures its boxes in
    covers: Sequence[Box] = ()  # painted black; in fractions of the picture
    file_name: str = ""  # of a stored picture, as it was imported

    @cached_property
    def digest(self) -> str:
        """Names what `open` gives."""
        return hashlib.sha256(self.read() + "".join(map(repr, self.covers)).encode()).hexdigest()

    @cached_property
    def size(self) -> Size:
        with self._named_errors():
            return read_shape(self.read()).upright

    @cached_property
    def categories(self) -> frozenset[str]:
        return frozenset(map(category_key, self.objects or ()))

    def open(self) -> Image.Image:
        with self._named_errors():
            picture = open_photograph(self.read())
        for cover in self.covers:
            box = Box(*np.multiply(cover, picture.size * 2))
            picture.paste((0, 0, 0), box.covering(picture.size))
        return picture

    def boxes_of(self, category: str) -> list[Box]:
        """In fractions of the picture."""
        named = (boxes for name, boxes in self.boxes.items() if category_key(name) == category)
        return [Box(*np.divide(box, self.size * 2).tolist()) for boxes in named for box in boxes]

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except UnusableError as reason:
            raise InputError(f"{self.name}: the {reason}.") from reason


def category_key(name: str) -> str:
    """One spelling for ratings, annotations and detectors: "Potted_Plant" is "potted plant"."""
    return " ".join(name.casefold().replace("_", " ").split())
