from enum import StrEnum

from sqlalchemy import JSON, Column, ForeignKey, Integer, Table, Text, UniqueConstraint

from app.database.schema import Timestamp, metadata, now


class State(StrEnum):
    DRAFT = "draft"
    LIVE = "live"
    PAUSED = "paused"
    CLOSED = "closed"


class Mode(StrEnum):
    """Each has its own link, places and results."""

    LIVE = "live"
    PILOT = "pilot"
    SIMULATED = "simulated"
    PREVIEW = "preview"


studies = Table(
    "studies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("state", Text, nullable=False),
    Column("created_at", Timestamp, nullable=False, default=now),
    # Here and below: caches go by id, so a deleted study's ids must never name another's rows.
    sqlite_autoincrement=True,
)

links = Table(
    "links",
    metadata,
    Column("key", Text, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("mode", Text, nullable=False),
    UniqueConstraint("study_id", "mode"),
)

# What decides the trials. Versions that differ only in wording, target or models share a plan,
# and with it their places and results.
plans = Table(
    "plans",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("stimulus_ids", JSON, nullable=False),
    UniqueConstraint("study_id", "fingerprint"),
    sqlite_autoincrement=True,
)

# Never changed once written.
versions = Table(
    "versions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("plan_id", ForeignKey("plans.id"), nullable=False),
    Column("design", JSON, nullable=False),
    Column("practice_ids", JSON, nullable=False),
    Column("pins", JSON, nullable=False),
    Column("created_at", Timestamp, nullable=False, default=now),
    Column("flaplab", Text),
    UniqueConstraint("study_id", "number"),
    sqlite_autoincrement=True,
)
