"""What each server does in the background, worker or no worker: credits, approvals and syncs."""

import logging
from collections.abc import Callable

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
