"""Time the participants pages, the counting of flags and a withdrawal on a large made-up study.

python -m benchmarks.participants_page [--participants 10000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import case, insert, literal, select, update

from app.database.connection import Database
from app.database.schema import now
from app.maintenance.upgrading import open_database
from app.participation.leaving import withdraw
from app.quality.tallying import tally_next
from app.records.tables.participation import Status, actions, assignments, responses, trials
from app.server.application import create_app
from app.settings import Settings
from benchmarks.study_pages import fill
from tests.support.studies import DISPLAY, session_cookie

STILL_PLAYING = 200


def answer_everything(database: Database) -> None:
    stored = {"stored_at": literal(now(), responses.c.stored_at.type)}
    word = case((trials.c.id % 3 == 0, "a dog"), else_="Traffic light")
    answer = DISPLAY | {"answer": word, "rt_ms": trials.c.id % 9000, "resumed": False}
    answer["details"] = literal({}, responses.c.details.type)
    clicks = [{"index": index, "x": 1, "y": 1, "time_ms": 100 * index} for index in range(4)]
    with database.write() as connection:
        for table, values in [(responses, answer), *((actions, click) for click in clicks)]:
            values = values | stored
            cells = [each if hasattr(each, "type") else literal(each) for each in values.values()]
            rows = select(trials.c.id, *cells)
            connection.execute(insert(table).from_select(["trial_id", *values], rows))
        playing = update(assignments).where(assignments.c.id <= STILL_PLAYING)
        connection.execute(playing.values(status=Status.ACTIVE, expires_at=now().replace(2999)))


def report(label: str, work: Callable[[], object], repeats: int = 3) -> None:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    print(f"{label:55}{1000 * min(times):8.0f} CPU ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=10_000)
    participants = parser.parse_args().participants
    with tempfile.TemporaryDirectory() as home:
        database = open_database(Settings(home=Path(home), database_url=None))
        fill(database, 800, participants)
        answer_everything(database)
        count = partial(tally_next, database)
        report("Counting everybody's flags, once", lambda: list(iter(count, False)), 1)
        report("Looking for newly finished participants", count)
        client = TestClient(create_app(database), cookies=session_cookie(database))
        for below in ("", "?sort=minutes", "?sort=fast", "?sort=fast&page=100", "/300"):
            address = f"/studies/study/participants{below}"
            report(address, lambda address=address: client.get(address).raise_for_status())
        report("A withdrawal", partial(withdraw, database, 301), 1)
        database.close()


if __name__ == "__main__":
    main()
