from enum import StrEnum

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from app.database.schema import Timestamp, metadata, now


class Kind(StrEnum):
    REWARD = "reward"
    BONUS = "bonus"
    CREDIT = "credit"


class PayStatus(StrEnum):
    OWED = "owed"  # never stored: there is no row yet
    QUEUED = "queued"  # harmless to repeat, so tried until it succeeds
    SENDING = "sending"
    PAID = "paid"
    FAILED = "failed"  # certainly not paid, and owed again
    UNKNOWN = "unknown"  # perhaps paid: never sent again unless a person says it was not


# Kept apart from the data, which knows people only by pseudonym.
identities = Table(
    "identities",
    metadata,
    Column("assignment_id", ForeignKey("assignments.id"), primary_key=True),
    Column("recruiter", Text, nullable=False),
    Column("external_id", Text, nullable=False),
    Column("details", JSON, nullable=False),
    Index(None, "recruiter", "external_id"),
)

# What an experimenter pasted from a recruiter. It is secret, so it is no part of the design.
setups = Table(
    "recruiter_setups",
    metadata,
    Column("study_id", ForeignKey("studies.id"), primary_key=True),
    Column("recruiter", Text, primary_key=True),
    Column("secrets", JSON, nullable=False),
)

invitations = Table(
    "invitations",
    metadata,
    Column("key", Text, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("number", Integer, nullable=False),
    UniqueConstraint("study_id", "number"),
)

# Prolific's side of a study, as last read.
listings = Table(
    "prolific_listings",
    metadata,
    Column("study_id", ForeignKey("studies.id"), primary_key=True),
    Column("prolific_id", Text, nullable=False, unique=True),
    Column("status", Text, nullable=False),
    Column("reward_cents", Integer, nullable=False),
    Column("places", Integer, nullable=False),
    Column(
        "strangers", Integer, nullable=False, default=0
    ),  # await review, but did not finish here
    Column("synced_at", Timestamp),
)

submissions = Table(
    "prolific_submissions",
    metadata,
    Column(
        "assignment_id",
        ForeignKey("identities.assignment_id", ondelete="CASCADE"),
        primary_key=True,
    ),
    Column("submission_id", Text, nullable=False),
    Column("status", Text, nullable=False),
)

# A version whose pay was mistyped, and the version whose pay counts in its place.
corrections = Table(
    "pay_corrections",
    metadata,
    Column("version_id", ForeignKey("versions.id"), primary_key=True),
    Column("corrected_to", ForeignKey("versions.id"), nullable=False),
)

# The ledger. Its key is a pseudonym, so it outlives an erasure and still stops a second payment.
payments = Table(
    "payments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("person", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("cents", Integer, nullable=False),
    Column("standing", Text, nullable=False),
    Column("batch", Text, index=True),  # Prolific's id of the bulk bonus that carried it
    Column("note", Text, nullable=False, default=""),
    Column("attempts", Integer, nullable=False, default=0),
    Column("next_try_at", Timestamp, index=True),
    Column("changed_at", Timestamp, nullable=False, default=now, onupdate=now),
    Column("instalment", Integer, nullable=False, server_default="0"),  # top-ups count from 1
    # Confirmed as new spending: Prolific holds no funds for a submission that was given up.
    Column("extra_place", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("study_id", "person", "kind", "instalment"),
)
