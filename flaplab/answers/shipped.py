"""The model-labelled names of the 80 COCO categories."""

import csv
from functools import cache
from pathlib import Path


@cache
def shipped_names() -> dict[str, tuple[str, ...]]:
    with Path(__file__).with_name("coco_names.csv").open(encoding="utf-8", newline="") as file:
        return {row["category"]: tuple(row["names"].split("|")) for row in csv.DictReader(file)}
