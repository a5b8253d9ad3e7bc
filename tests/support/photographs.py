"""Made-up photographs in COCO's format."""

import json
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from app.records.stimuli import stimuli_of_set
from app.stimuli.importing import import_boxes

CATEGORIES = ("cup", "dog", "bicycle", "knife", "clock", "traffic light")


def textured(seed, size=(160, 120)):
    """Soft patches of colour under fine grain: distinct when blurred, and changed by blurring."""
    random = np.random.default_rng(seed)
    patches = Image.fromarray(random.integers(50, 220, (5, 6, 3), np.uint8))
    smooth = np.asarray(patches.resize(size, Image.Resampling.BICUBIC), int)
    grain = random.integers(-25, 26, smooth.shape)
    return Image.fromarray((smooth + grain).clip(1, 255).astype(np.uint8))


def write_coco_set(
    folder, photographs=12, *, categories=CATEGORIES, boxes=1, size=(160, 120), seed=0
):
    """Returns folder/instances.json; the pictures are in folder/images.

    Boxes take the categories in turn, and their ids count from 1.
    """
    (Path(folder) / "images").mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    images, annotations = [], []
    for number in range(1, photographs + 1):
        file_name = f"scene-{number:04}.jpg"
        textured([seed, number], size).save(Path(folder, "images", file_name), quality=90)
        images.append({"id": number, "file_name": file_name, "width": size[0], "height": size[1]})
        for _ in range(boxes):
            extent = random.uniform(0.1, 0.35, 2) * size
            corner = random.uniform(0.05, 0.6, 2) * size
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": len(annotations) % len(categories) + 1,
                    "bbox": [*corner.round(2), *extent.round(2)],
                    "iscrowd": 0,
                }
            )
    listed = [{"id": number, "name": name} for number, name in enumerate(categories, 1)]
    path = Path(folder) / "instances.json"
    document = {"images": images, "annotations": annotations, "categories": listed}
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


def import_test_set(database, name="coco", photographs=12, **options):
    """Returns the stored stimuli. Sets of one `seed` share their photographs."""
    with tempfile.TemporaryDirectory() as folder:
        annotations = write_coco_set(folder, photographs, **options)
        import_boxes(database, name=name, annotations=annotations, images=Path(folder, "images"))
    with database.read() as connection:
        return stimuli_of_set(connection, name)


def import_versions(database, name="coco", scenes=6, levels=("congruent", "incongruent")):
    """A set with the attributes `scene` and `congruence`, each stimulus in its own photograph."""
    with tempfile.TemporaryDirectory() as folder:
        rows = ["image,category,x,y,width,height,Congruence,Scene"]
        for number, (scene, level) in enumerate(product(range(scenes), levels)):
            textured(number).save(Path(folder, f"{number}.png"))
            category = CATEGORIES[scene % len(CATEGORIES)]
            rows.append(f"{number}.png,{category},40,30,30,30,{level},{scene}")
        (table := Path(folder, "boxes.csv")).write_text("\n".join(rows), encoding="utf-8")
        import_boxes(database, name=name, annotations=table, images=Path(folder))
    with database.read() as connection:
        return stimuli_of_set(connection, name)
