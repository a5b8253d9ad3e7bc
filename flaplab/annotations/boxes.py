"""Labelled boxes on photographs, whichever kind of file they came from."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flaplab.errors import InputError, UnusableError
from flaplab.geometry import Box, Size
from flaplab.text_files import plain_text


@dataclass(frozen=True, slots=True)
class Target:
    """An object to hide. `size` and `box` are in pixels of the upright picture at `path`."""

    id: str
    path: Path
    image_id: str
    coco_id: int | None  # only for photographs of MS-COCO itself
    size: Size
    category: str
    box: Box
    others: dict[str, int]  # the photograph's other annotated objects, by category
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Photograph:
    """What an annotation file says of one picture. Columns keep a million boxes small."""

    id: str
    file_name: str = ""
    size: Size | None = None  # as declared: the picture itself may differ
    coco_id: int | None = None
    credit: str | None = None
    other_name: str = ""  # to look for if no file has `file_name`
    in_fractions: bool = False  # of the picture's sides, and not in pixels
    box_ids: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    coordinates: "array[float]" = field(default_factory=lambda: array("d"))
    unboxed: tuple[str, ...] = ()  # categories of crowds, and of objects with no usable box
    attributes: dict[str, str] | None = None  # of the whole picture, and so of each box too
    box_attributes: dict[str, dict[str, str]] | None = None  # by id, of the boxes that have any

    def add(
        self, box_id: str, category: str, box: Box, attributes: dict[str, str] | None = None
    ) -> None:
        if attributes:
            self.box_attributes = self.box_attributes or {}
            self.box_attributes[box_id] = attributes
        self.box_ids.append(box_id)
        self.categories.append(category)
        self.coordinates.extend(box)

    def absorb(self, other: "Photograph") -> None:
        """Take over the objects of a second entry for the same picture."""
        for index, box_id in enumerate(other.box_ids):
            self.add(box_id, other.categories[index], other.box(index), other.attributes_of(box_id))
        self.unboxed += other.unboxed

    def pop(self, index: int) -> str:
        """Remove a box, and return its id."""
        del self.categories[index], self.coordinates[4 * index : 4 * index + 4]
        return self.box_ids.pop(index)

    def attributes_of(self, box_id: str) -> dict[str, str]:
        return (self.attributes or {}) | (self.box_attributes or {}).get(box_id, {})

    def box(self, index: int) -> Box:
        return Box(*self.coordinates[4 * index : 4 * index + 4])

    def boxes(self) -> Iterator[Box]:
        return map(self.box, range(len(self.box_ids)))

    def present(self) -> Counter[str]:
        return Counter([*self.categories, *self.unboxed])


@dataclass(slots=True)
class Skipped:
    """Items left out, counted by reason, with the first few of each named."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    by_box: bool = True  # a picture counts once for each of its boxes, so that the sums agree

    def add(self, reason: str, item: str, count: int = 1) -> None:
        self.counts[reason] += count
        examples = self.examples.setdefault(reason, [])
        if len(examples) < 3:
            examples.append(plain_text(item)[:80])

    def add_photograph(self, reason: object, photograph: Photograph) -> None:
        count = len(photograph.box_ids) if self.by_box else 1
        self.add(str(reason), photograph.file_name, count or 1)

    def lines(self) -> list[str]:
        return [
            f"{reason}: {count:,} (such as {', '.join(self.examples[reason])})"
            for reason, count in self.counts.most_common()
        ]


@dataclass(frozen=True, slots=True)
class Annotations:
    """An annotation file, before any picture is opened."""

    declared_categories: list[str]
    photographs: list[Photograph]
    skipped: Skipped

    def __post_init__(self) -> None:
        boxed = [each for each in self.photographs if each.box_ids and not each.in_fractions]
        if boxed and all(max(photograph.coordinates) <= 1 for photograph in boxed):
            raise InputError(
                "No box has a number above 1, so they look like fractions of the picture. "
                "Give boxes in pixels."
            )

    @property
    def categories(self) -> list[str]:
        """Those with at least one box, in the file's order."""
        used = {name for photograph in self.photographs for name in photograph.categories}
        return [name for name in self.declared_categories if name in used]


def with_boxes(photographs: Iterable[Photograph], skipped: Skipped) -> Iterator[Photograph]:
    for photograph in photographs:
        if photograph.box_ids:
            yield photograph
        else:
            skipped.add_photograph("picture has no usable box", photograph)


def checked_box(numbers: Sequence[float | str]) -> Box:
    """x, y, width and height as a box that has an area."""
    try:
        box = Box(*map(float, numbers))
    except (TypeError, ValueError, OverflowError):
        raise UnusableError("box is not four numbers") from None
    if not math.isfinite(sum(box)):
        raise UnusableError("box is not four numbers")
    if box.width <= 0 or box.height <= 0:
        raise UnusableError("box has no area")
    return box


def enclosing(box: Box, degrees: float) -> Box:
    """The upright box round one that is turned about its centre."""
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    width, height = box.width * cos + box.height * sin, box.width * sin + box.height * cos
    return Box(box.x + (box.width - width) / 2, box.y + (box.height - height) / 2, width, height)


def clipped(box: Box, size: Size) -> Box:
    """The part of a box that is in the picture, if that leaves something to hide and to see."""
    x, y, width, height = box
    if x < 0 or x + width > size[0]:
        x, width = max(x, 0), min(x + width, size[0]) - max(x, 0)
    if y < 0 or y + height > size[1]:
        y, height = max(y, 0), min(y + height, size[1]) - max(y, 0)
    box = Box(x, y, width, height)
    flap = box.covering(size)
    if min(width, height) <= 0 or flap.right <= flap.left or flap.bottom <= flap.top:
        raise UnusableError("box is outside its picture")
    if flap == (0, 0, *size):
        raise UnusableError("box covers its whole picture")
    return box
