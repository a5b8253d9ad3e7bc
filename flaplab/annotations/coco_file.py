"""What a COCO file says, as tools really write it: sections in any order, ids of any kind."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flaplab.annotations.attributes import attributes_from
from flaplab.annotations.boxes import Annotations, Photograph, Skipped, checked_box, enclosing
from flaplab.annotations.coco_stream import stream_items
from flaplab.errors import InputError, UnusableError
from flaplab.geometry import Box, Size
from flaplab.text_files import plain_text

# 000000397133.jpg, COCO_val2014_000000397133.jpg, or either inside a URL.
COCO_FILE_NAME = re.compile(r"(?:^|[/\\])(?:COCO_[a-z]+\d{4}_)?0{6}(\d{6})\.jpg$", re.IGNORECASE)
PACKED_RUNS = re.compile(r"[0-o]*[0-O]")
# Any other key of an image or an annotation is a lab's own, and is kept as an attribute.
COCO_KEYS = {
    *("id", "file_name", "width", "height", "license", "coco_url", "flickr_url", "date_captured"),
    *("image_id", "category_id", "bbox", "area", "segmentation", "iscrowd"),
}


def coco_id_of(*names: object) -> int | None:
    """MS-COCO's id for a photograph, judged by name: a lab's own ids 1, 2, 3 collide with it."""
    matches = (COCO_FILE_NAME.search(name) for name in names if isinstance(name, str))
    return next((int(match[1]) for match in matches if match), None)


def read_annotations(
    path: Path, progress: Callable[[int, int], None] | None = None, encoding: str | None = None
) -> Annotations:
    reader = _Reader()
    for section, item in stream_items(path, progress, encoding):
        if isinstance(item, dict):
            getattr(reader, f"add_{section}")(item)
        else:
            reader.skipped.add(f"entry of {section} is not an object", repr(item)[:40])
    if not reader.listed:
        raise InputError(
            f'{path.name} is not a COCO annotation file: it has no "images" list with entries.'
        )
    return reader.finish()


class _Reader:
    """Until `finish`, photographs hold the ids of categories and licences, not their names."""

    def __init__(self) -> None:
        self.skipped = Skipped()
        self.licences: dict[str, str] = {}
        self.names: dict[str, str] = {}
        self.photographs: dict[str, Photograph] = {}
        self.listed: dict[str, tuple[str, str]] = {}  # image id: licence id and source
        self.clashing_images: set[str] = set()
        self.box_ids: set[str] = set()

    def add_licenses(self, item: dict[str, Any]) -> None:
        self.licences[_id(item.get("id"))] = str(item.get("url") or item.get("name") or "")

    def add_categories(self, item: dict[str, Any]) -> None:
        key, name = _id(item.get("id")), plain_text(item.get("name") or "")
        if name and self.names.setdefault(key, name) != name:
            raise InputError(f"The category id {key} is both {self.names[key]!r} and {name!r}.")

    def add_images(self, item: dict[str, Any]) -> None:
        photograph = self._photograph(item.get("id"))
        file_name = str(item.get("file_name") or item.get("coco_url") or "")
        if photograph.id in self.listed and photograph.file_name != file_name:
            self.clashing_images.add(photograph.id)
        photograph.file_name = file_name
        # LVIS names a picture as COCO 2014 did, and gives its later name in the address.
        in_address = str(item.get("coco_url") or "").rpartition("/")[2]
        photograph.other_name = "" if in_address == file_name else in_address
        photograph.size, photograph.attributes = _size(item), _attributes(item)
        photograph.coco_id = coco_id_of(item.get("coco_url"), file_name)
        self.listed[photograph.id] = (
            sys.intern(_id(item.get("license"))),
            str(item.get("flickr_url") or ""),
        )

    def add_annotations(self, item: dict[str, Any]) -> None:
        photograph = self._photograph(item.get("image_id"))
        category = sys.intern(_id(item.get("category_id")))
        box_id = _id(item.get("id")) or f"{photograph.id}-{len(photograph.box_ids) + 1}"
        try:
            box = _box(item)
        except UnusableError as reason:
            self.skipped.add(str(reason), box_id)
            photograph.unboxed += (category,)
            return
        # Merged files repeat ids.
        while box_id in self.box_ids:
            box_id += f"-{len(self.box_ids)}"
        self.box_ids.add(box_id)
        photograph.add(box_id, category, box, _attributes(item))

    def finish(self) -> Annotations:
        self.box_ids.clear()
        photographs = []
        for photograph in self.photographs.values():
            if photograph.id not in self.listed:
                self._skip_boxes(photograph, "annotation's image is not listed")
            elif photograph.id in self.clashing_images:
                self._skip_boxes(photograph, "annotation's image id names two pictures")
            else:
                licence, source = self.listed.pop(photograph.id)
                credit = [source, self.licences.get(licence)]
                photograph.credit = ", ".join(filter(None, credit)) or None
                self._name_categories(photograph)
                photographs.append(photograph)
        return Annotations(list(dict.fromkeys(self.names.values())), photographs, self.skipped)

    def _photograph(self, image_id: object) -> Photograph:
        key = _id(image_id)
        if key not in self.photographs:
            self.photographs[key] = Photograph(key)
        return self.photographs[key]

    def _skip_boxes(self, photograph: Photograph, reason: str) -> None:
        for box_id in photograph.box_ids:
            self.skipped.add(reason, box_id)

    def _name_categories(self, photograph: Photograph) -> None:
        for index in reversed(range(len(photograph.categories))):
            if name := self.names.get(photograph.categories[index]):
                photograph.categories[index] = name
            else:
                self.skipped.add("annotation's category is not listed", photograph.pop(index))
        photograph.unboxed = tuple(self.names[c] for c in photograph.unboxed if c in self.names)


def _id(value: object) -> str:
    """7, 7.0 and "7" are one id."""
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return "" if value is None else plain_text(value)


def _attributes(item: dict[str, Any]) -> dict[str, str] | None:
    if item.keys() <= COCO_KEYS:
        return None
    nested = item["attributes"] if isinstance(item.get("attributes"), dict) else {}
    own = (each for each in item.items() if each[0] not in COCO_KEYS)
    return attributes_from([*nested.items(), *own]) or None


def _size(image: dict[str, Any]) -> Size | None:
    try:
        size = round(float(image["width"])), round(float(image["height"]))
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return size if min(size) > 0 else None


def _box(annotation: dict[str, Any]) -> Box:
    if annotation.get("iscrowd") in (1, "1", "true", "True"):
        raise UnusableError("annotation is a crowd")
    numbers = annotation.get("bbox") or _box_of_mask(annotation.get("segmentation"))
    box = checked_box(numbers if isinstance(numbers, list) else [])
    attributes = annotation.get("attributes")
    if isinstance(attributes, dict) and (rotation := attributes.get("rotation")):
        try:
            return checked_box(enclosing(box, float(rotation)))
        except (TypeError, ValueError):
            raise UnusableError("box's rotation is not a number") from None
    return box


def _box_of_mask(mask: Any) -> list[float]:
    from pycocotools import mask as masks

    if not mask:
        raise UnusableError("annotation has no box or mask")
    try:
        if isinstance(mask, list):  # polygons: their corners are exact, which a raster is not
            xs = [float(x) for polygon in mask for x in polygon[0::2]]
            ys = [float(y) for polygon in mask for y in polygon[1::2]]
            return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
        # pycocotools' C code trusts its input.
        if not 1 <= min(mask["size"]) <= max(mask["size"]) < 2**16:
            raise ValueError
        if isinstance(mask["counts"], list):
            mask = masks.frPyObjects(mask, *mask["size"])
        elif not PACKED_RUNS.fullmatch(mask["counts"]):
            raise ValueError
        return masks.toBbox(mask).tolist()
    except (LookupError, TypeError, ValueError, OverflowError):
        raise UnusableError("annotation's mask cannot be read") from None
