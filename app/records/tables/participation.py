from enum import StrEnum

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Select,
    Table,
    Text,
    UniqueConstraint,
    bindparam,
    case,
    exists,
    select,
    update,
)

from app.database.schema import Timestamp, metadata, now


class Status(StrEnum):
    ACTIVE = "active"
    ABANDONED = "abandoned"  # never stored: an active assignment past `expires_at`
    COMPLETED = "completed"
    DECLINED = "declined"  # did not consent
    SCREENED_OUT = "screened_out"
    WITHDRAWN = "withdrawn"


places = Table(
    "places",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("plan_id", ForeignKey("plans.id"), nullable=False),
    Column("mode", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("cells", JSON, nullable=False),  # [stimulus id, condition] pairs
    UniqueConstraint("plan_id", "mode", "number"),
)

assignments = Table(
    "assignments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token", Text, nullable=False, unique=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("version_id", ForeignKey("versions.id"), nullable=False, index=True),
    Column("mode", Text, nullable=False),
    Column("person", Text, nullable=False),  # a pseudonym, the same in every study
    Column("owner", Text, nullable=False),  # digest of the first browser's secret; see was_imported
    Column("place_id", ForeignKey("places.id"), index=True),
    Column("seed", Integer, nullable=False),
    Column("status", Text, nullable=False),
    # Trials before this position may be played: the screens before them are done.
    Column("unlocked", Integer, nullable=False),
    Column("excluded", Boolean, nullable=False, default=False),
    Column("completion_code", Text, nullable=False),
    Column("started_at", Timestamp, nullable=False, default=now),
    Column("expires_at", Timestamp, nullable=False),
    Column("ended_at", Timestamp),
    Column("rewrites", Integer, nullable=False, server_default="0"),  # see count_rewrite
    UniqueConstraint("person", "study_id", "mode"),
    Index(None, "study_id", "mode"),
    sqlite_autoincrement=True,
)

trials = Table(
    "trials",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment_id", ForeignKey("assignments.id"), nullable=False),
    Column("position", Integer, nullable=False),
    Column("stimulus_id", ForeignKey("stimuli.id"), nullable=False, index=True),
    Column("condition", Integer, nullable=False),
    Column("practice", Boolean, nullable=False),
    UniqueConstraint("assignment_id", "position"),
    sqlite_autoincrement=True,  # so that an erased trial's id never names another
)

actions = Table(
    "actions",
    metadata,
    Column("trial_id", ForeignKey("trials.id", ondelete="CASCADE"), primary_key=True),
    Column("index", Integer, primary_key=True),
    Column("x", Integer, nullable=False),
    Column("y", Integer, nullable=False),
    Column("time_ms", Double, nullable=False),
    Column("stored_at", Timestamp, nullable=False),
)

responses = Table(
    "responses",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("trial_id", ForeignKey("trials.id", ondelete="CASCADE"), nullable=False, unique=True),
    Column("answer", Text, nullable=False),
    Column("rt_ms", Double, nullable=False),
    Column("display_width", Double, nullable=False),
    Column("display_height", Double, nullable=False),
    Column("pixel_ratio", Double, nullable=False),
    Column("resumed", Boolean, nullable=False),
    Column("details", JSON, nullable=False),  # the fields that the task's Response adds
    Column("stored_at", Timestamp, nullable=False),
    sqlite_autoincrement=True,
)

# One row for each try at a screen.
screen_replies = Table(
    "screen_replies",
    metadata,
    Column("assignment_id", ForeignKey("assignments.id"), primary_key=True),
    Column("screen", Text, primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("reply", JSON, nullable=False),
    Column("passed", Boolean),  # null where nothing is right or wrong
    Column("done", Boolean, nullable=False),
    Column("stored_at", Timestamp, nullable=False, default=now),
)

withdrawals = Table(
    "withdrawals",
    metadata,
    Column("assignment_id", ForeignKey("assignments.id"), primary_key=True),
    Column("former_status", Text, nullable=False),  # whoever had completed has earned their pay
    Column("erased", Boolean, nullable=False),
)


def answered_trials(*columns: ColumnElement | Table, practice_too: bool = False) -> Select:
    """Selects from the trials that have a response, joined to it."""
    query = select(*columns).select_from(trials.join(responses))
    return query if practice_too else query.where(~trials.c.practice)


def count_rewrite(connection: Connection, assignment_id: int) -> None:
    """Call it after changing or deleting answered trials, so that cached copies are read again."""
    own = update(assignments).filter_by(id=assignment_id)
    connection.execute(own.values(rewrites=assignments.c.rewrites + 1))


def was_typed() -> ColumnElement[bool]:
    """Whether a response is free text, and not one of its trial's options."""
    return responses.c.details["chance"].as_float().is_(None)


def was_imported() -> ColumnElement[bool]:
    """Whether the lab's own software ran an assignment. No browser owns it, and it has no place."""
    return assignments.c.owner == ""


def has_started() -> ColumnElement[bool]:
    """Whether an assignment has a click or an answer."""
    acted, answered = (
        exists().where(table.c.trial_id == trials.c.id) for table in (actions, responses)
    )
    first = (trials.c.assignment_id == assignments.c.id) & (trials.c.position == 0)
    return exists().where(first, acted | answered)


def session_times() -> list[ColumnElement]:
    """`started_at` and `ended_at`. An imported session's are null: only the import's are stored."""
    stored = assignments.c["started_at", "ended_at"]
    return [case((~was_imported(), column)).label(column.name) for column in stored]


def current_status() -> ColumnElement[str]:
    """An assignment's status at the moment when the statement runs."""
    moment = bindparam(None, callable_=now, type_=Timestamp)
    silent = (assignments.c.status == Status.ACTIVE) & (assignments.c.expires_at <= moment)
    return case((silent, Status.ABANDONED.value), else_=assignments.c.status)
