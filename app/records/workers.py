"""Whether a worker is running, and why its jobs fail."""

from datetime import timedelta

from sqlalchemy import Connection, Select, select

from app.database.schema import now
from app.records.tables.worker import failures, workers

SILENCE = timedelta(seconds=20)  # after which a worker counts as dead


def living_workers() -> Select:
    return select(workers.c.id).where(workers.c.seen_at > now() - SILENCE)


def worker_is_alive(connection: Connection) -> bool:
    return connection.scalar(living_workers()) is not None


def failure_of(connection: Connection, scope: str) -> str | None:
    return connection.scalar(select(failures.c.message).filter_by(scope=scope))
