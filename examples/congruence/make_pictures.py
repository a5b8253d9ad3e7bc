"""Pastes objects of a COCO set into scenes that fit them and scenes that do not.

    python examples/congruence/make_pictures.py instances.json IMAGES OUT [SCENES]

Each object gets three pictures, with the same box in all: its own photograph, another that holds
its category, and one that shares no category with its own. OUT/boxes.csv lists them. Look through
them before you run people, and drop the scenes in which the pasted object is not what it should be.
"""

import csv
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

HEADER = ["id", "image", "category", "x", "y", "width", "height", "congruence", "scene"]
AREAS = (0.01, 0.25)  # of an object's box, as a share of its photograph


def outline(annotation, size):
    """A mask of the object's polygons, or else of its box."""
    mask = Image.new("1", size)
    x, y, width, height = annotation["bbox"]
    box = [x, y, x + width, y, x + width, y + height, x, y + height]
    for polygon in annotation.get("segmentation") or [box]:
        ImageDraw.Draw(mask).polygon(polygon, fill=1)
    return mask


def choose(coco, scenes):
    """Yields an object with its three photographs' ids. No photograph is used twice."""
    present, areas = defaultdict(set), {i["id"]: i["width"] * i["height"] for i in coco["images"]}
    for each in coco["annotations"]:
        present[each["image_id"]].add(each["category_id"])
    rng = random.Random(0)
    unused = dict.fromkeys(rng.sample(list(present), len(present)))
    for each in rng.sample(coco["annotations"], len(coco["annotations"])):
        own, share = each["image_id"], each["bbox"][2] * each["bbox"][3] / areas[each["image_id"]]
        if own not in unused or each.get("iscrowd") or not AREAS[0] < share < AREAS[1]:
            continue
        fitting = next((i for i in unused if i != own and each["category_id"] in present[i]), None)
        unfitting = next((i for i in unused if not present[i] & present[own]), None)
        if scenes and None not in (fitting, unfitting):
            yield each, {"original": own, "congruent": fitting, "incongruent": unfitting}
            del unused[own], unused[fitting], unused[unfitting]
            scenes -= 1


def make_pictures(annotations, images, out, scenes=60):
    coco = json.loads(Path(annotations).read_text(encoding="utf-8"))
    files = {each["id"]: Path(images, each["file_name"]) for each in coco["images"]}
    names = {each["id"]: each["name"] for each in coco["categories"]}
    Path(out).mkdir(parents=True, exist_ok=True)
    rows = [HEADER]
    for target, versions in choose(coco, int(scenes)):
        original = Image.open(files[target["image_id"]]).convert("RGB")
        for congruence, image_id in versions.items():
            picture = ImageOps.fit(Image.open(files[image_id]).convert("RGB"), original.size)
            picture.paste(original, mask=outline(target, original.size))
            name, category = f"{target['id']}-{congruence}", names[target["category_id"]]
            picture.save(Path(out, f"{name}.png"))
            rows.append([name, f"{name}.png", category, *target["bbox"], congruence, target["id"]])
    with Path(out, "boxes.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows(rows)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    make_pictures(*sys.argv[1:])
