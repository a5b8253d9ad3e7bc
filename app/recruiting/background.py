"""What each server does in the background, worker or no worker: credits, approvals and syncs."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from threading import Event, Thread

from fastapi import FastAPI
from sqlalchemy import Row

from app.database.connection import Database
from app.records.tables.recruiting import Kind, PayStatus
from app.recruiting import ledger
from app.recruiting.clients.transport import RecruiterError
from app.recruiting.prolific.approving import send_approval
from app.recruiting.prolific.syncing import sync, take_unsynced
from app.recruiting.recruiters.sona import queue_credits, send_credit

log = logging.getLogger(__name__)

PAUSE_SECONDS = 3.0


def deliver_credits(database: Database) -> None:
    queue_credits(database)
    _deliver(database, Kind.CREDIT, send_credit)


def deliver_approvals(database: Database) -> None:
    if database.settings.prolific_token:
        _deliver(database, Kind.REWARD, send_approval)


def sync_running_studies(database: Database) -> None:
    for study_id in take_unsynced(database) if database.settings.prolific_token else ():
        try:
            sync(database, study_id)
        except RecruiterError as error:
            log.warning("A sync failed: %s", error.summary)


def _deliver(
    database: Database, kind: Kind, send: Callable[[Database, Row], ledger.Outcome]
) -> None:
    while payment := ledger.take_due(database, kind):
        try:
            ledger.record_attempt(database, payment, send(database, payment))
        except RecruiterError as error:
            ledger.record_attempt(
                database, payment, ledger.Outcome(PayStatus.QUEUED, error.summary)
            )
            if not error.is_refusal:
                return  # the recruiter is in trouble: leave the rest for the next round


@asynccontextmanager
async def running_in_background(app: FastAPI) -> AsyncIterator[None]:
    stopped = Event()

    def repeat(duty: Callable[[Database], None]) -> None:
        while not stopped.wait(PAUSE_SECONDS):
            try:
                duty(app.state.database)
            except Exception:
                log.exception("%s failed, and will be tried again", duty.__name__)

    # A thread each, so that one recruiter's outage does not hold up another's participants.
    for duty in (deliver_credits, deliver_approvals, sync_running_studies):
        Thread(target=repeat, args=[duty], daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
