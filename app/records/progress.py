"""How far a study has come, and why its models are behind."""

import threading
from collections import Counter

from cachetools import TTLCache, cached
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, case, func, select

from app.records.backlog import Backlog, Player, backlog
from app.records.places import is_surplus
from app.records.plans import Plan
from app.records.tables.participation import (
    Status,
    answered_trials,
    assignments,
    current_status,
)
from app.records.tables.studies import Mode

REASON_SECONDS = 3
SURPLUS = "surplus"  # counted as a status of its own


class StudyProgress(BaseModel):
    wanted: int
    completed: int = Field(description="Finished, and neither excluded nor surplus")
    surplus: int = Field(description="Finished after another had filled their place")
    active: int
    left: int = Field(description="Abandoned, declined, screened out or withdrawn")
    excluded: int
    answers: int = Field(description="Answered trials, practice aside")


def assignment_counts(connection: Connection, plan: Plan, mode: Mode) -> list[Row]:
    """(status, excluded, count, sum of ids): it differs whenever an assignment's state does."""
    status = case((is_surplus(), SURPLUS), else_=current_status())
    states = select(status.label("status"), assignments.c.excluded, assignments.c.id)
    each = states.where(plan.holds(mode)).subquery()
    key = each.c.status, each.c.excluded
    query = select(*key, func.count(), func.sum(each.c.id)).group_by(*key).order_by(*key)
    return list(connection.execute(query))


def count_answers(connection: Connection, plan: Plan, mode: Mode) -> int:
    query = answered_trials(func.count()).join(assignments).where(plan.holds(mode))
    return connection.execute(query).scalar_one()


def progress_from(plan: Plan, counts: list[Row], answers: int) -> StudyProgress:
    people: Counter[str] = Counter()
    for status, excluded, count, _ in counts:
        people["excluded" if excluded else status] += count
    named = Status.COMPLETED, SURPLUS, Status.ACTIVE, "excluded"
    known = {name: people.pop(name, 0) for name in named}
    return StudyProgress(
        wanted=plan.design.participants, left=people.total(), answers=answers, **known
    )


def read_progress(connection: Connection, plan: Plan, mode: Mode) -> StudyProgress:
    counts = assignment_counts(connection, plan, mode)
    return progress_from(plan, counts, count_answers(connection, plan, mode))


@cached(
    TTLCache(256, REASON_SECONDS),
    key=lambda connection, player, mode: (connection.engine.url, player.scope, mode),
    lock=threading.Lock(),
)
def recent_backlog(connection: Connection, player: Player, mode: Mode) -> Backlog:
    """Kept for a moment, since it counts through the whole study and every watcher asks."""
    return backlog(connection, player, mode)
