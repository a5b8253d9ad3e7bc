"""Has a background process store the scores of new answers while the server runs."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from sqlalchemy import Row, func, select

from app.database.connection import Database
from app.records.tables.participation import responses
from app.records.tables.worker import plays, replays
from app.trials.scoring.lab_names import LAB_STAMP
from app.trials.scoring.storing import store_scores
from app.web.processes import for_review

log = logging.getLogger(__name__)

PAUSE_SECONDS = 10
BUSY_SHARE = 0.1  # with many large studies, the pauses grow


@asynccontextmanager
async def storing_scores(app: FastAPI) -> AsyncIterator[None]:
    task = asyncio.create_task(_repeat(app.state.database))
    yield
    task.cancel()


async def _repeat(database: Database) -> None:
    stored, took = None, 0.0
    while True:
        await asyncio.sleep(max(PAUSE_SECONDS, took / BUSY_SHARE))
        began = time.monotonic()
        try:
            if (stamp := await asyncio.to_thread(_stamp, database)) != stored:
                await for_review.run(store_scores, database)
                stored = stamp
        except Exception as error:
            log.warning("Scores could not be stored, and will be tried again: %s", error)
        took = time.monotonic() - began


def _stamp(database: Database) -> Row:
    counts = (select(func.count()).select_from(table) for table in (responses, plays, replays))
    with database.read() as connection:
        stamp = select(*(count.scalar_subquery() for count in counts), *LAB_STAMP)
        return connection.execute(stamp).one()
