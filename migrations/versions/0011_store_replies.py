"""Store chat models' replies and ratings, and count each study's calls"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    for table, column in ("plays", "replies"), ("plays", "ratings"), ("replays", "replies"):
        op.add_column(table, sa.Column(column, sa.JSON()))
    op.create_table(
        "replies",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("refused", sa.Boolean(), nullable=False),
        sa.Column("served_by", sa.Text(), nullable=False),
        sa.Column("stored_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "calls",
        sa.Column("study_id", sa.Integer(), sa.ForeignKey("studies.id"), primary_key=True),
        sa.Column("made", sa.Integer(), nullable=False),
    )
