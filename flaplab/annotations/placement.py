"""Puts annotated boxes on the pixels of the picture that is really there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from flaplab.annotations.boxes import Photograph, Skipped, Target, clipped
from flaplab.errors import UnusableError
from flaplab.geometry import Box, Size
from flaplab.pictures import Shape

# Annotation tools differ: some turn a picture by its EXIF orientation, and some do not.
DrawnOn = Literal["upright", "stored"]


@dataclass(frozen=True, slots=True)
class Placement:
    drawn_size: Size
    orientation: int  # the EXIF orientation that the boxes have yet to undergo
    size: Size
    in_fractions: bool = False

    @property
    def changes_nothing(self) -> bool:
        return self.orientation == 1 and self.drawn_size == self.size

    def misses_a_box(self, photograph: Photograph) -> bool:
        """Boxes often overhang a little, but their middles are in the picture."""
        across, down = self.drawn_size
        boxes = photograph.boxes()
        return any(b.x + b.width / 2 > across or b.y + b.height / 2 > down for b in boxes)

    def __call__(self, box: Box) -> Box:
        across, down = self.drawn_size
        if self.in_fractions:
            box = Box(
                *(round(part * side, 3) for part, side in zip(box, (across, down) * 2, strict=True))
            )
        x, y, width, height = clipped(box, self.drawn_size)
        if self.orientation in (2, 3, 7, 8):
            x = across - x - width
        if self.orientation in (3, 4, 6, 7):
            y = down - y - height
        if self.orientation >= 5:
            x, y, width, height, across, down = y, x, height, width, down, across
        scale_x, scale_y = self.size[0] / across, self.size[1] / down
        return clipped(Box(x * scale_x, y * scale_y, width * scale_x, height * scale_y), self.size)


def placement(photograph: Photograph, shape: Shape, drawn_on: DrawnOn | None = None) -> Placement:
    """The declared size gives the scale. It, or the boxes, may tell which way up they are."""
    declared = photograph.size
    ways = {"upright": (shape.upright, 1), "stored": (shape.stored, shape.orientation)}
    if drawn_on:
        ways = {drawn_on: ways[drawn_on]}
    elif declared and not _same_proportions(declared, shape.stored):
        del ways["stored"]  # only a tool that turned the picture gives its upright size
    fitting = set()
    for size, orientation in ways.values():
        drawn = declared or size
        # Label Studio and labelme2coco, among others, give the stored size for upright boxes.
        if shape.orientation >= 5 and not _same_proportions(drawn, size):
            drawn = drawn[::-1]
        if _same_proportions(drawn, size):
            fitting.add(Placement(drawn, orientation, shape.upright, photograph.in_fractions))
    if not fitting:
        raise UnusableError("picture has other proportions than its annotations say")
    if declared and len(fitting) > 1:
        fitting = {way for way in fitting if not way.misses_a_box(photograph)}
    if len(fitting) != 1:
        raise UnusableError(
            "picture was turned by its camera: say whether boxes were drawn upright or as stored, "
            "with --drawn-on or under Turned pictures"
        )
    return fitting.pop()


def place_targets(
    photograph: Photograph,
    path: Path,
    shape: Shape,
    skipped: Skipped,
    drawn_on: DrawnOn | None = None,
) -> list[Target]:
    """Raises `UnusableError` for the whole picture; single boxes are counted in `skipped`."""
    place = placement(photograph, shape, drawn_on)
    if not place.changes_nothing and _overhangs(photograph, place.drawn_size):
        # The declared size is all that justifies moving the boxes, and they contradict it.
        raise UnusableError("picture is resized or turned, and its boxes do not fit its given size")
    present = photograph.present()
    targets = []
    for index, box_id in enumerate(photograph.box_ids):
        try:
            box = place(photograph.box(index))
        except UnusableError as reason:
            skipped.add(str(reason), box_id)
            continue
        category = photograph.categories[index]
        others = {**present, category: present[category] - 1}
        if not others[category]:
            del others[category]
        targets.append(
            Target(
                box_id,
                path,
                photograph.id,
                photograph.coco_id,
                place.size,
                category,
                box,
                others,
                photograph.attributes_of(box_id),
            )
        )
    return targets


def _overhangs(photograph: Photograph, size: Size) -> bool:
    boxes = photograph.boxes()
    return any(max((b.x + b.width) / size[0], (b.y + b.height) / size[1]) > 1.05 for b in boxes)


def _same_proportions(one: Size, other: Size) -> bool:
    """Whether the smaller is the larger resized, give or take a pixel of rounding."""
    return abs(one[0] * other[1] - one[1] * other[0]) <= max(*one, *other)
