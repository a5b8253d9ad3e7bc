"""Index trials by stimulus, or deleting each stimulus reads them all"""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_index(op.f("ix_trials_stimulus_id"), "trials", ["stimulus_id"])
