"""Renders a launched study's pictures before its crowd arrives, in a process of low priority."""

import asyncio
from functools import partial

from sqlalchemy import func, select

from app.database.connection import Database
from app.database.pieces import pieces
from app.participation.links import frozen_version
from app.records.frames import FrameCache, NotRenderedError
from app.records.studies import Version, plan_stimulus_ids, stimuli_by_id
from app.records.tables.studies import State, studies, versions
from app.tasks.interface import Trial
from app.web.processes import BackgroundProcess

PAUSE_SECONDS = 2
# In a larger set each picture is seen seldom, and its 0.6 MB would mostly go unused.
MOST_STIMULI = 1000
STIMULI_A_JOB = 20  # a server that is told to stop waits for the job in hand

_LIVE_VERSIONS = (
    select(func.max(versions.c.id))
    .join(studies)
    .where(studies.c.state == State.LIVE)
    .group_by(studies.c.id)
)


def render_pictures(
    database: Database, *, version_id: int, stimulus_ids: list[int], kept_only: bool = False
) -> None:
    design = frozen_version(database, version_id).design
    frames = FrameCache(database, kept_only=kept_only)
    with database.read() as connection:
        stimuli = stimuli_by_id(connection, stimulus_ids)
    for stimulus in stimuli.values():
        design.task_type.picture(Trial(design, stimulus, design.conditions[0]), frames)


class PictureWarmer:
    """Tries each version once. If that fails, pictures are rendered when they are asked for."""

    def __init__(self) -> None:
        self._process = BackgroundProcess(idle_seconds=10)
        self._tried: set[int] = set()

    def render_new_versions(self, database: Database) -> None:
        with database.read() as connection:
            new = set(connection.scalars(_LIVE_VERSIONS)) - self._tried
        for version_id in new:
            self._tried.add(version_id)
            self._render(database, frozen_version(database, version_id))

    def _render(self, database: Database, version: Version) -> None:
        with database.read() as connection:
            planned = plan_stimulus_ids(connection, version.plan_id)[:MOST_STIMULI]
        for some in pieces(version.practice_ids + planned, STIMULI_A_JOB):
            render = partial(render_pictures, version_id=version.id, stimulus_ids=some)
            try:
                render(database, kept_only=True)
            except NotRenderedError:
                asyncio.run(self._process.run(render, database))
