"""The kinds of job, and what becomes of their errors."""

import logging
import time

from app.database.connection import Database
from app.worker.interface import Job, Jobs, Outcome
from app.worker.jobs.expectations import ExpectationJobs
from app.worker.jobs.playing import PlayingJobs
from flaplab.errors import InputError

log = logging.getLogger(__name__)


def kinds_of_job(database: Database) -> dict[str, Jobs]:
    return {"expectations": ExpectationJobs(database), "playing": PlayingJobs(database)}


def attempt(jobs: Jobs, job: Job) -> Outcome:
    began, failure = time.monotonic(), None
    try:
        jobs.run(job)
    except InputError as error:
        failure = str(error)
        log.warning("%s", failure)
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
        log.exception("A job failed")
    return Outcome(time.monotonic() - began, failure)
