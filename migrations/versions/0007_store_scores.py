"""Store each plan's names and scores"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "scorings",
        sa.Column(
            "plan_id",
            sa.Integer(),
            sa.ForeignKey("plans.id"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("matcher", sa.Integer(), nullable=False),
        sa.Column("names", sa.Text()),
        sa.Column("kept", sa.Boolean(), nullable=False),
        sa.Column("changed_at", sa.DateTime()),
        sa.Column("rescored_at", sa.DateTime()),
        sa.Column("scored_until", sa.JSON()),
        sa.Column("writes", sa.Integer(), nullable=False),
    )
    op.create_table(
        "scores",
        sa.Column("plan_id", sa.Integer(), sa.ForeignKey("plans.id"), primary_key=True),
        sa.Column("key", sa.BigInteger(), primary_key=True),
        sa.Column("correct", sa.Boolean(), nullable=False),
        sa.Column("matched_name", sa.Text()),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("doubtful", sa.Boolean(), nullable=False),
        sa.Column("exact", sa.Boolean(), nullable=False),
        sa.Column("answer_category", sa.Text()),
        sqlite_with_rowid=False,
    )
    # Until now everything was scored by the matcher's version 1. The scores themselves are stored
    # after the last migration, by code that needs today's tables.
    op.execute(
        "INSERT INTO scorings (plan_id, matcher, kept, writes) "
        "SELECT DISTINCT plan_id, 1, false, 0 FROM versions "
        "WHERE id IN (SELECT version_id FROM assignments) "
        "OR plan_id IN (SELECT plan_id FROM plays)"
    )
