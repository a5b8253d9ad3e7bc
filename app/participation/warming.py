"""Renders a launched study's pictures before its crowd arrives, in a process of low priority."""

import asyncio
import logging
import threading
import time

from sqlalchemy import func, select

from app.database.connection import Database
from app.database.pieces import pieces
from app.participation.links import frozen_version
from app.records.frames import FrameCache, NotRenderedError
from app.records.studies import Version, plan_stimulus_ids, stimuli_by_id
from app.records.tables.studies import State, studies, versions
from app.tasks.interface import Trial
from app.web.processes import BackgroundProcess

log = logging.getLogger(__name__)

LOOK_SECONDS = 2
# In a larger set each picture is seen seldom, and its 0.6 MB would mostly go unused.
MOST_STIMULI = 1000
STIMULI_A_JOB = 20  # a server that is told to stop waits for the job in hand

_LIVE_VERSIONS = (
    select(func.max(versions.c.id))
    .join(studies)
    .where(studies.c.state == State.LIVE)
    .group_by(studies.c.id)
)


def start_warming(database: Database) -> None:
    threading.Thread(target=_keep_warm, args=(database,), daemon=True, name="warming").start()


def render_pictures(
    database: Database, *, version_id: int, stimulus_ids: list[int], kept_only: bool = False
) -> None:
    design = frozen_version(database, version_id).design
    frames = FrameCache(database, kept_only=kept_only)
    with database.read() as connection:
        stimuli = stimuli_by_id(connection, stimulus_ids)
    for stimulus in stimuli.values():
        design.task_type.picture(Trial(design, stimulus, design.conditions[0]), frames)


def _keep_warm(database: Database) -> None:
    process = BackgroundProcess(idle_seconds=10)
    tried: set[int] = set()
    while True:
        time.sleep(LOOK_SECONDS)
        try:
            with database.read() as connection:
                new = set(connection.scalars(_LIVE_VERSIONS)) - tried
            for version_id in new:
                tried.add(version_id)
                _warm(database, process, frozen_version(database, version_id))
        except Exception as error:  # each picture is still rendered when it is asked for
            if threading.main_thread().is_alive():
                log.warning("Pictures could not be rendered ahead: %s", error)


def _warm(database: Database, process: BackgroundProcess, version: Version) -> None:
    with database.read() as connection:
        ids = version.practice_ids + plan_stimulus_ids(connection, version.plan_id)[:MOST_STIMULI]
    for some in pieces(ids, STIMULI_A_JOB):
        try:
            render_pictures(database, version_id=version.id, stimulus_ids=some, kept_only=True)
        except NotRenderedError:
            asyncio.run(
                process.run(render_pictures, database, version_id=version.id, stimulus_ids=some)
            )
