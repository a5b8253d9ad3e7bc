"""The lab's lists and decisions, and each plan's own names and scores."""

from enum import StrEnum

from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, Table, Text

from app.database.schema import Timestamp, metadata, now


class Verdict(StrEnum):
    TARGET = "target"  # right for this object
    CATEGORY = "category"  # right for every object of its category
    REJECT = "reject"  # wrong for this object
    UNDO = "undo"  # takes back this person's earlier verdict


# A category's newest row replaces its shipped list.
category_lists = Table(
    "category_lists",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("category", Text, nullable=False),  # normalised
    Column("names", JSON, nullable=False),
    Column("actor", Text, nullable=False),
    Column("made_at", Timestamp, nullable=False, default=now),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("stimulus_id", ForeignKey("stimuli.id"), nullable=False),
    Column("answer", Text, nullable=False),  # normalised
    Column("verdict", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("made_at", Timestamp, nullable=False, default=now),
)

# What a plan's answers were scored by.
scorings = Table(
    "scorings",
    metadata,
    Column("plan_id", ForeignKey("plans.id"), primary_key=True, autoincrement=False),
    Column("matcher", Integer, nullable=False),  # its version
    Column("names", Text),  # `PlanNames` as JSON; null until the first scores are stored
    Column("kept", Boolean, nullable=False, default=False),  # frozen against later changes of names
    Column("changed_at", Timestamp),  # of any of the above
    Column("rescored_at", Timestamp),
    Column("scored_until", JSON(none_as_null=True)),  # as `answers.row_counts` gave it
    Column("writes", Integer, nullable=False, default=0),  # detects concurrent writers
)

# One row for each distinct answer to a target, whether people or models gave it.
scores = Table(
    "scores",
    metadata,
    Column("plan_id", ForeignKey("plans.id"), primary_key=True),
    Column("key", BigInteger, primary_key=True),  # `score_key`, so no typed text is copied here
    Column("correct", Boolean, nullable=False),
    Column("matched_name", Text),
    Column("rule", Text, nullable=False),
    Column("doubtful", Boolean, nullable=False),
    Column("exact", Boolean, nullable=False),
    Column("answer_category", Text),
    sqlite_with_rowid=False,
)
