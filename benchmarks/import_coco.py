"""Time and peak memory of reading and importing a COCO file of train2017's size.

    python benchmarks/import_coco.py FOLDER [--annotations instances_train2017.json --images DIR]

Without --annotations, a made-up file of the same shape is written to FOLDER, with tiny pictures:
it measures the annotations and the database, and not JPEG decoding. Peak memory needs Unix.
"""

import argparse
import io
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

PHOTOGRAPHS, BOXES, CATEGORIES = 118_287, 860_001, 80
MEASURED = {
    "pycocotools, load only": "from pycocotools.coco import COCO; COCO(sys.argv[1])",
    "flaplab, read only": "from flaplab.annotations.coco_file import read_annotations as read; "
    "from pathlib import Path; read(Path(sys.argv[1]))",
}


def write_made_up(folder: Path) -> None:
    """Sections in train2017's order, with its share of people and about its bytes of polygon."""
    random = np.random.default_rng(0)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    tiny = io.BytesIO()
    Image.fromarray(random.integers(0, 255, (24, 32, 3), np.uint8)).save(tiny, "JPEG")
    images = []
    for number in range(1, PHOTOGRAPHS + 1):
        name = f"{600_000 + number:012}.jpg"
        (folder / "images" / name).write_bytes(tiny.getvalue() + name.encode())
        url = f"http://farm4.staticflickr.com/3153/{number:010}_164f0c0b83_z.jpg"
        images.append(
            {"id": number, "file_name": name, "width": 640, "height": 480, "flickr_url": url}
        )
    weights = 1 / np.arange(1, CATEGORIES + 1) ** 1.2
    categories = random.choice(CATEGORIES, BOXES, p=weights / weights.sum()).tolist()
    owners = random.integers(1, PHOTOGRAPHS + 1, BOXES).tolist()
    boxes = random.uniform(20, 230, (BOXES, 4)).round(2).tolist()
    polygons = [json.dumps([random.uniform(0, 480, 2 * n).round(2).tolist()]) for n in range(6, 42)]
    with (folder / "instances.json").open("w", encoding="utf-8") as file:
        file.write('{"licenses": [{"id": 1, "name": "made up"}], ')
        file.write(f'"images": {json.dumps(images)}, "annotations": [')
        for i in range(BOXES):
            file.write(
                f'{"," * bool(i)}{{"segmentation": {polygons[i % len(polygons)]}, "area": 1.5, '
                f'"iscrowd": 0, "image_id": {owners[i]}, "bbox": {boxes[i]}, '
                f'"category_id": {categories[i]}, "id": {i + 1}}}'
            )
        names = [{"id": number, "name": f"kind {number}"} for number in range(CATEGORIES)]
        file.write(f'], "categories": {json.dumps(names)}}}')


def wait_to_write(database: Path) -> float:
    """How long a participant's click would be held up just now."""
    with closing(sqlite3.connect(database, timeout=600, isolation_level=None)) as connection:
        started = time.perf_counter()
        connection.execute("BEGIN IMMEDIATE")
        return time.perf_counter() - started


def measure(title: str, *arguments: object) -> None:
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"FLAPLAB_HOME": home, "FLAPLAB_DATABASE_URL": ""},
            stdout=subprocess.DEVNULL,
        )
        waits = [0.0]
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            time.sleep(0.1)
            waits += map(wait_to_write, Path(home).glob("*.sqlite3"))
        _, status, usage = ended
        seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{title} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    cpu = usage.ru_utime + usage.ru_stime
    print(
        f"{title:24} {seconds:6.1f} s {cpu:6.1f} CPU s {megabytes:5.0f} MB; "
        f"another writer waited {max(waits):.2f} s at most",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--every-box", action="store_true", help="Also import without sampling")
    parser.add_argument("--write-only", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write_only:
        write_made_up(options.folder)
        return
    annotations = options.annotations or options.folder / "instances.json"
    if not options.annotations and not annotations.exists():
        # In a process of its own: children inherit the peak memory of their parent.
        subprocess.run([sys.executable, __file__, options.folder, "--write-only"], check=True)
    print(f"{annotations.name}: {annotations.stat().st_size / 1e6:.0f} MB")
    for title, code in MEASURED.items():
        measure(title, "-c", f"import sys; {code}", annotations)
    images = options.images or options.folder / "images"
    command = ("-m", "app", "stimuli", "import", "timed", annotations, "--images", images)
    measure("import, 8 a category", *command, "--per-category", 8)
    if options.every_box:
        measure("import, every box", *command)


if __name__ == "__main__":
    main()
