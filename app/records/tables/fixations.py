from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, Table

from app.database.schema import Timestamp, metadata, now

# A trial whose eye movements were imported, even if no fixation fell on the picture.
recordings = Table(
    "recordings",
    metadata,
    Column("trial_id", ForeignKey("trials.id", ondelete="CASCADE"), primary_key=True),
    Column("inside", Integer, nullable=False),
    Column("outside", Integer, nullable=False),
    Column("run_elsewhere", Boolean, nullable=False),  # its answer came from the report too
    Column("stored_at", Timestamp, nullable=False, default=now, index=True),
)

fixations = Table(
    "fixations",
    metadata,
    Column("trial_id", ForeignKey("recordings.trial_id", ondelete="CASCADE"), primary_key=True),
    Column("index", Integer, primary_key=True),
    Column("x", Double, nullable=False),  # frame pixels
    Column("y", Double, nullable=False),
    Column("time_ms", Double, nullable=False),  # since the picture appeared
    Column("duration_ms", Double, nullable=False),
)
