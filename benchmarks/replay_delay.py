"""How long after an answer is saved its replays are stored, by models that do no work.

python -m benchmarks.replay_delay [--models 30]
"""

import argparse
import os
import statistics
import tempfile
import time

import psutil
from fastapi.testclient import TestClient
from sqlalchemy import func, select

from app.maintenance.upgrading import open_database
from app.records.tables.worker import plays, replays
from app.server.application import create_app
from tests.support.faulty_models import install_faulty_model
from tests.support.photographs import import_test_set
from tests.support.servers import start_command
from tests.support.studies import arrive, launch

PEOPLE = 5


def wait_for(database, table, count: int) -> float:
    while True:
        with database.read() as connection:
            if connection.scalar(select(func.count()).select_from(table)) >= count:
                return time.monotonic()
        time.sleep(0.01)


def cpu_seconds(pid: int) -> float:
    worker = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:2]) for each in (worker, *worker.children()))


def measure(models: int) -> None:
    database = open_database()
    stimuli, folder = import_test_set(database), database.settings.models_folder
    names = [install_faulty_model(folder, f"idle{number}") for number in range(models)]
    study = launch(database, models=names, trials=1, flap={"clicks": [1]})
    firsts, lasts = [], []
    with start_command("worker") as worker, TestClient(create_app(database)) as client:
        try:
            wait_for(database, plays, models * len(stimuli))
            before = cpu_seconds(worker.pid)
            for done in range(PEOPLE):
                arrive(client, database, study).play()
                saved = time.monotonic()
                firsts.append(wait_for(database, replays, done * models + 1) - saved)
                lasts.append(wait_for(database, replays, (done + 1) * models) - saved)
            used = (cpu_seconds(worker.pid) - before) / (PEOPLE * models)
        finally:
            worker.terminate()
    print(f"First replay: {statistics.median(firsts):.3f} s (median of {PEOPLE})")
    print(f"All {models}: {statistics.median(lasts):.3f} s")
    print(f"The worker's CPU time: {used * 1000:.0f} ms a replay")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=30)
    with tempfile.TemporaryDirectory() as home:
        os.environ["FLAPLAB_HOME"] = home
        os.environ.pop("FLAPLAB_DATABASE_URL", None)
        measure(parser.parse_args().models)
