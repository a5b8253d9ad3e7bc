"""Time the pages for stimuli, design and balance on a large made-up set and study.

python -m benchmarks.study_pages [--stimuli 100000] [--cells 20000] [--participants 2000]
"""

import argparse
import secrets
import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import update

from app.database.connection import Database
from app.database.schema import now
from app.maintenance.upgrading import open_database
from app.participation.entry import Visitor, admit_all
from app.records.tables.participation import Status, assignments
from app.records.tables.studies import Mode
from app.recruiting.interface import Arrival
from app.server.application import create_app
from app.settings import Settings
from app.stimuli.storage import NewPhotograph, NewStimulus, Picture, new_set
from flaplab.geometry import Box
from flaplab.pictures import Shape
from tests.support.studies import launch, session_cookie

TRIALS, CONDITIONS = 50, 4


def make_set(database: Database, name: str, count: int) -> None:
    """Rows only: no page that is timed here opens a picture."""
    with new_set(database, name) as draft:
        draft.origin = {"source": "made up"}
        for number in range(count):
            picture = Picture(f"{number:064x}", Shape((640, 480)), "0" * 16)
            target = NewStimulus(str(number), f"kind {number % 80}", Box(9, 9, 99, 99), {})
            draft.add(NewPhotograph(b"", picture, f"{number}.jpg", [target]))


def fill(database: Database, cells: int, participants: int) -> None:
    """Everybody arrives; seven in ten finish and the rest fall silent."""
    make_set(database, "sample", cells // CONDITIONS)
    study = launch(database, stimuli="sample", participants=participants, trials=TRIALS)
    arrival = Arrival("link", None)
    crowd = [
        Visitor(study, Mode.SIMULATED, arrival, secrets.token_hex(16)) for _ in range(participants)
    ]
    admit_all(database, crowd)
    with database.write() as connection:
        connection.execute(update(assignments).values(expires_at=now()))
        finishers = update(assignments).where(assignments.c.id % 10 < 7)
        connection.execute(finishers.values(status=Status.COMPLETED, ended_at=now()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stimuli", type=int, default=100_000)
    parser.add_argument("--cells", type=int, default=20_000)
    parser.add_argument("--participants", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        database = open_database(Settings(home=Path(home), database_url=None))
        make_set(database, "large", options.stimuli)
        fill(database, options.cells, options.participants)
        with TestClient(create_app(database), cookies=session_cookie(database)) as client:
            for address in (
                "/stimuli",
                "/stimuli/large",
                "/stimuli/large?page=999999",
                "/stimuli/large?category=kind+7",
                "/stimuli/large?search=4242",
                "/studies/study/design",
                "/studies/study/balance",
                "/api/studies/study/balance?mode=simulated",
            ):
                times = []
                for _ in range(3):
                    start = time.process_time()
                    client.get(address).raise_for_status()
                    times.append(time.process_time() - start)
                print(f"{address:45}{min(times):6.2f} CPU s")
        database.close()


if __name__ == "__main__":
    main()
