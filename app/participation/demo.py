"""Simulated participants for the demo, so that its dashboard has something to show."""

import logging
import random
import threading

import httpx
from sqlalchemy import func, select

from app.database.connection import Database
from app.participation.schedules import ScheduleCache
from app.participation.simulation import SimulatedParticipant
from app.records.studies import Study, link_paths
from app.records.tables.participation import Status, assignments
from app.records.tables.studies import Mode
from flaplab.errors import InputError

PARTICIPANTS = 40

logger = logging.getLogger(__name__)


def start_simulating(
    database: Database, study: Study, *, url: str, participants: int = PARTICIPANTS
) -> threading.Thread:
    """Returns at once. They play one at a time, which leaves the server free for a visitor."""

    def play() -> None:
        finished = select(func.count()).select_from(assignments)
        finished = finished.filter_by(study_id=study.id, mode=Mode.SIMULATED)
        with database.read() as connection:
            link = link_paths(connection, study.id)[Mode.SIMULATED]
            so_far = connection.execute(finished.filter_by(status=Status.COMPLETED)).scalar_one()
        schedules = ScheduleCache(database)
        try:
            with httpx.Client(base_url=url, timeout=30, trust_env=False) as client:
                for seed in range(so_far, participants):
                    person = SimulatedParticipant(client, schedules, random.Random(seed))
                    person.enter(link)
                    person.play()
        except InputError as error:
            logger.warning("The demo's simulated participants stopped: %s", error)

    # A daemon, so that Ctrl+C does not wait for them.
    thread = threading.Thread(target=play, daemon=True)
    thread.start()
    return thread
