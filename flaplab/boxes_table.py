"""Reads labelled boxes from a CSV file or a workbook, one box a row."""

import math
from pathlib import Path

from flaplab.boxes import (
    Annotations,
    Photograph,
    Size,
    Skipped,
    UnusableError,
    checked_box,
    plain_text,
)
from flaplab.coco_annotations import coco_id_of
from flaplab.errors import InputError
from flaplab.tabular import Row, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".csv.gz", ".tsv.gz")
REQUIRED = ("image", "category", "x", "y")
OPTIONAL = ("width", "height", "right", "bottom", "image_width", "image_height", "id", "credit")
ALIASES = {
    "image": ("file name", "image name", "image path", "file", "picture", "photo", "path"),
    "category": ("label", "label name", "class", "class name", "category name", "object"),
    "x": ("left", "xmin", "x1", "bbox x", "box x"),
    "y": ("top", "ymin", "y1", "bbox y", "box y"),
    "width": ("bbox width", "box width", "w"),
    "height": ("bbox height", "box height", "h"),
    "right": ("xmax", "x2"),
    "bottom": ("ymax", "y2"),
    "id": ("stimulus", "annotation id"),
}


def read_box_table(path: Path, encoding: str | None = None) -> Annotations:
    table = read_table(
        path, required=REQUIRED, optional=OPTIONAL, aliases=ALIASES, encoding=encoding
    )
    by_corners = {"right", "bottom"} <= table.columns.keys()
    if not by_corners and not {"width", "height"} <= table.columns.keys():
        raise InputError(f"{table.name} needs the columns width and height, or right and bottom.")
    columns = ("x", "y", *(("right", "bottom") if by_corners else ("width", "height")))
    photographs: dict[str, Photograph] = {}
    categories: dict[str, None] = {}
    lines: dict[str, int] = {}
    skipped = Skipped()
    for number, row in enumerate(table, 1):
        if not (name := plain_text(row["image"])):
            raise row.error("the image's file name is missing.")
        if name not in photographs:
            photographs[name] = Photograph(name, row["image"], coco_id=coco_id_of(name))
        photograph = photographs[name]
        photograph.credit = photograph.credit or row["credit"] or None
        if category := plain_text(row["category"]).lower():
            categories[category] = None
        if not any(row[column] for column in columns):  # a scene, or an object with no box
            if category:
                skipped.add("row has a category and no box", f"line {row.line}")
                photograph.unboxed += (category,)
            continue
        if not category:
            raise row.error("the box has no category.")
        box_id = plain_text(row["id"]) or str(number)
        if lines.setdefault(box_id, row.line) != row.line:
            raise row.error(f"the id {box_id!r} is on line {lines[box_id]} too.")
        x, y, width, height = map(row.number, columns)
        if by_corners:
            width, height = width - x, height - y
        size = _picture_size(row, (width, height))
        if size and photograph.size not in (None, size):
            raise row.error(f"an earlier line gives {name} another size.")
        photograph.size = size or photograph.size
        try:
            photograph.add(box_id, category, checked_box((x, y, width, height)))
        except UnusableError as reason:
            skipped.add(str(reason), f"line {row.line}")
            photograph.unboxed += (category,)
    return Annotations(list(categories), list(photographs.values()), skipped)


def _picture_size(row: Row, box_size: tuple[float, float]) -> Size | None:
    # Beside corners, as in Pascal VOC and TensorFlow, width and height are the picture's.
    for columns in (("image_width", "image_height"), ("width", "height")):
        if all(row[column] for column in columns):
            width, height = map(row.number, columns)
            if columns[0] == "width" and math.dist((width, height), box_size) < 1.5:
                return None
            return (round(width), round(height)) if min(width, height) >= 1 else None
    return None
