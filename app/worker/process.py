"""The worker: a Huey consumer, and a sweep that keeps its queue fed."""

import logging
import threading
import uuid
from collections.abc import Callable

from huey import Huey, PostgresHuey, SqliteHuey
from sqlalchemy.exc import OperationalError

from app.database.connection import Database
from app.database.migration import lock_schema
from app.worker import claims
from app.worker.interface import Job, Jobs
from app.worker.jobs.expectations import ExpectationJobs
from app.worker.jobs.playing import PlayingJobs
from flaplab.errors import InputError

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.5
BEAT_SECONDS = 3


class Worker:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._id = uuid.uuid4().hex
        self._kinds: dict[str, Jobs] = {
            "expectations": ExpectationJobs(database),
            "playing": PlayingJobs(database),
        }
        self._huey = _open_queue(database)
        self._enqueue = self._huey.task(name="run")(lambda *job: self._run(*job))
        self._stopping = threading.Event()

    def serve(self) -> None:
        """Until interrupted."""
        self._beat()
        for work, seconds in ((self._beat, BEAT_SECONDS), (self._sweep, SWEEP_SECONDS)):
            threading.Thread(target=self._repeat, args=(work, seconds), daemon=True).start()
        try:
            self._huey.create_consumer(periodic=False, max_delay=0.3, shutdown_timeout=2).run()
        finally:
            self._stopping.set()
            with self._database.write() as connection:
                claims.retire(connection, self._id)

    def catch_up(self) -> int:
        """Do what is missing now, in this thread. Returns the number of jobs that it ran."""
        self._beat()
        count = 0
        while self._sweep() or self._huey.pending_count():
            while task := self._huey.dequeue():
                self._huey.execute(task)
                count += 1
            self._beat()
        return count

    def _repeat(self, work: Callable[[], object], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            try:
                work()
            except Exception as error:  # the database may come back
                log.error("The worker will try again: %s", error)

    def _beat(self) -> None:
        with self._database.write() as connection:
            claims.beat(connection, self._id)

    def _sweep(self) -> bool:
        # A short queue lets the newest answers go first.
        if self._huey.pending_count():
            return False
        with self._database.read() as connection:
            claimed = claims.claimed_keys(connection)
        found = {kind: job for kind, jobs in self._kinds.items() if (job := jobs.find(claimed))}
        for kind, job in found.items():
            with self._database.write() as connection:
                claims.claim(connection, job.keys, self._id, claims.WAIT_IN_QUEUE)
            self._enqueue(kind, job.scope, job.items)
        return bool(found)

    def _run(self, kind: str, scope: str, items: tuple[int, ...]) -> None:
        job = Job(scope, items)
        with self._database.write() as connection:
            claims.claim(connection, job.keys, self._id, claims.LONGEST_JOB)
        message = None
        try:
            self._kinds[kind].run(job)
        except InputError as error:
            message = str(error)
            log.warning("%s", message)
        except Exception as error:
            message = f"{type(error).__name__}: {error}"
            log.exception("A job failed")
        self._settle(job, message)

    def _settle(self, job: Job, failure: str | None) -> None:
        """Records the result. It retries, since nobody else frees a live worker's claim."""
        while True:
            try:
                with self._database.write() as connection:
                    if failure is None:
                        return claims.record_success(connection, job)
                    return claims.record_failure(connection, job, self._id, failure)
            except OperationalError:
                if self._stopping.wait(BEAT_SECONDS):
                    return


def _open_queue(database: Database) -> Huey:
    if not database.is_postgres:
        path = database.settings.home / "jobs.sqlite3"
        return SqliteHuey("flaplab", filename=str(path), results=False)
    address = database.url.set(drivername="postgresql").render_as_string(hide_password=False)
    # Huey's CREATE TABLE IF NOT EXISTS can fail when two workers start together.
    with database.write() as connection:
        lock_schema(connection)
        return PostgresHuey("flaplab", dsn=address, results=False)
