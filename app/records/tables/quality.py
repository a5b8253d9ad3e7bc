from enum import StrEnum
from typing import Literal, get_args

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    select,
)

from app.database.schema import Timestamp, metadata, now
from app.records.tables.participation import assignments


class EventKind(StrEnum):
    FOCUS_LOSS = "focus_loss"
    PASTE = "paste"
    OTHER_SCREEN = "other_screen"  # than the one that was calibrated


events = Table(
    "events",
    metadata,
    Column("trial_id", ForeignKey("trials.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),  # drawn by the browser, so a repeat is stored once
    Column("kind", Text, nullable=False),
    Column("away_ms", Double),
    Column("stored_at", Timestamp, nullable=False, default=now),
)

Count = Literal[
    "answered",
    "fast",
    "repeated",
    "empty",
    "focus_losses",
    "pastes",
    "failed_attention_checks",
    "failed_comprehension_tries",
]
COUNTS: tuple[str, ...] = get_args(Count)

# Counts of an assignment that is no longer active, valid while it has this status and expiry.
tallies = Table(
    "tallies",
    metadata,
    Column("assignment_id", ForeignKey("assignments.id"), primary_key=True),
    Column("status", Text, nullable=False),
    Column("expires_at", Timestamp, nullable=False),
    *(Column(name, Integer, nullable=False) for name in COUNTS),
    Column("flagged", JSON, nullable=False),  # [trial id, fast, repeated, empty] where one is true
)
# Joins an assignment to its tally, if that still holds.
TALLY_HOLDS = (
    (tallies.c.assignment_id == assignments.c.id)
    & (tallies.c.status == assignments.c.status)
    & (tallies.c.expires_at == assignments.c.expires_at)
)

# Every decision, oldest first. `assignments.excluded` repeats the last one.
exclusions = Table(
    "exclusions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment_id", ForeignKey("assignments.id"), nullable=False, index=True),
    Column("excluded", Boolean, nullable=False),
    Column("reason", Text, nullable=False),
    Column("actor", Text),  # null for a rule
    Column("at", Timestamp, nullable=False, default=now),
)


def exclusion_reason() -> ColumnElement[str]:
    """Of an assignment; null unless it is excluded."""
    own = select(exclusions.c.reason).where(
        exclusions.c.assignment_id == assignments.c.id, assignments.c.excluded
    )
    return own.order_by(exclusions.c.id.desc()).limit(1).scalar_subquery()
