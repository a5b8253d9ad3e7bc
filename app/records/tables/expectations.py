from enum import StrEnum

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text, text

from app.database.schema import Timestamp, metadata, now


class RunState(StrEnum):
    UNFINISHED = "unfinished"
    DONE = "done"
    FAILED = "failed"


_UNFINISHED = text(f"state = '{RunState.UNFINISHED}'")

# The model is here too, so that a worker on another machine needs nothing else.
expectation_runs = Table(
    "expectation_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("plan_id", ForeignKey("plans.id"), nullable=False),
    Column("mode", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("fit_id", ForeignKey("expectation_runs.id", ondelete="CASCADE")),  # whose model it uses
    Column("stimuli", Text),  # the set that is predicted or searched
    Column("options", JSON, nullable=False),
    Column("state", Text, nullable=False),
    Column("stage", Text),
    Column("done", Integer, nullable=False, default=0),
    Column("total", Integer, nullable=False, default=0),
    Column("starts", Integer, nullable=False, default=0),  # unfinished slices, to notice crashes
    Column("failure", Text),
    Column("finished_at", Timestamp),
    Column("requested_at", Timestamp, nullable=False, default=now),
    Column("ratings_digest", Text),  # tells whether the ratings have changed since a fit
    Column("results", JSON),
    Column("card", LargeBinary),
    Column("weights", LargeBinary),
    Column("files", LargeBinary),  # a zip of what was uploaded, until the run ends
    Index(
        "one_unfinished_expectation_run",
        "plan_id",
        "mode",
        unique=True,
        sqlite_where=_UNFINISHED,
        postgresql_where=_UNFINISHED,
    ),
    sqlite_autoincrement=True,  # so that a cancelled run's id never names another
)
