"""What a server does in the background, each in a thread so that none holds up another."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from app.database.connection import Database
from app.participation import holding
from app.quality import tallying
from app.recruiting import background as recruiting
from app.results import warming as results
from app.review import background as review

log = logging.getLogger(__name__)

# One round of work, which may return the pause before the next, and the usual pause in seconds
Routine = tuple[Callable[[Database], float | None], float]


def routines() -> list[Routine]:
    return [
        (tallying.tally_some, tallying.PAUSE_SECONDS),
        (holding.delete_floods, holding.PAUSE_SECONDS),
        (recruiting.deliver_credits, recruiting.PAUSE_SECONDS),
        (recruiting.deliver_approvals, recruiting.PAUSE_SECONDS),
        (recruiting.sync_running_studies, recruiting.PAUSE_SECONDS),
        (review.ScoreKeeper().store_new_scores, review.PAUSE_SECONDS),
        (results.read_large_studies, results.FIRST_PAUSE_SECONDS),
    ]


@contextmanager
def repeating(database: Database, *routines: Routine) -> Iterator[None]:
    stopped = Event()

    def repeat(work: Callable[[Database], float | None], usual: float) -> None:
        pause = usual
        while not stopped.wait(pause):
            try:
                pause = work(database) or usual
            except Exception:
                if not stopped.is_set():
                    log.exception("%s failed, and will be tried again", work.__name__)

    threads = [Thread(target=repeat, args=routine, daemon=True) for routine in routines]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopped.set()
        for thread in threads:
            thread.join(0.5)  # one that waits for a recruiter is not waited for
