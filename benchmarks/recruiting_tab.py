"""Time the Recruiting tab of a large made-up study that pays for each correct answer.

python -m benchmarks.recruiting_tab [--finishers 5000]
"""

import argparse
import tempfile
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import update

from app.maintenance.upgrading import open_database
from app.records.tables.participation import Status, assignments
from app.records.tables.studies import Mode
from app.server.application import create_app
from app.settings import Settings
from benchmarks.participants_page import answer_everything, report
from benchmarks.study_pages import fill
from tests.support.studies import session_cookie


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--finishers", type=int, default=5000)
    finishers = parser.parse_args().finishers
    with tempfile.TemporaryDirectory() as home:
        database = open_database(Settings(home=Path(home), database_url=None))
        fill(database, 800, finishers)
        answer_everything(database)
        with database.write() as connection:  # only live finishers are owed anything
            connection.execute(update(assignments).values(mode=Mode.LIVE, status=Status.COMPLETED))
        client = TestClient(create_app(database), cookies=session_cookie(database))
        terms = {"reward": 2, "bonus_per_correct": 0.01}
        client.put("/api/studies/study/recruiting", json=terms).raise_for_status()

        def open_tab() -> None:
            client.get("/studies/study/recruiting").raise_for_status()

        report("The first time, which scores every answer", open_tab, 1)
        report("After that", open_tab)
        database.close()


if __name__ == "__main__":
    main()
