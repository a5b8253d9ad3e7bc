"""CPU time to deal places and to render ahead, at 4 and at 60 cells a stimulus.

python -m benchmarks.crossed_design [--stimuli 1000] [--participants 1000] [--rendered 20]
"""

import argparse
import tempfile
import time
from pathlib import Path

from app.maintenance.upgrading import open_database
from app.participation.warming import render_pictures
from app.records.dealing import deal
from app.records.stimuli import stimuli_of_set
from app.settings import Settings
from benchmarks.study_pages import make_set
from tests.support.photographs import import_test_set
from tests.support.studies import design, launch

TRIALS = 50
VIEWINGS = {4: {}, 60: {"blur_sigma": [4, 8, 16], "radius": [20, 30, 40, 55, 70]}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in ("--stimuli", 1000), ("--participants", 1000), ("--rendered", 20):
        parser.add_argument(option, type=int, default=default)
    given = parser.parse_args()
    print("| Cells a stimulus | Dealing, s | Rendering a stimulus, ms | Its frames, MB |")
    print("|---|---|---|---|")
    for cells, viewing in VIEWINGS.items():
        with tempfile.TemporaryDirectory() as home:
            database = open_database(Settings(home=Path(home), database_url=None))
            make_set(database, "large", given.stimuli)
            with database.read() as connection:
                large = stimuli_of_set(connection, "large")
            began = time.process_time()
            deal(design(viewing=viewing, trials=TRIALS), large, [], given.participants)
            dealing = time.process_time() - began

            ids = [
                each.id
                for each in import_test_set(database, "coco", given.rendered, size=(640, 480))
            ]
            version = launch(database, viewing=viewing, trials=1).version
            began = time.process_time()
            render_pictures(database, version_id=version.id, stimulus_ids=ids)
            rendering = (time.process_time() - began) * 1000 / len(ids)
            files = (database.settings.cache_folder / "frames").iterdir()
            size = sum(each.stat().st_size for each in files) / 1e6 / len(ids)
            print(f"| {cells} | {dealing:.2f} | {rendering:.0f} | {size:.1f} |")


if __name__ == "__main__":
    main()
