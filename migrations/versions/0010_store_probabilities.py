"""Store the probabilities that models give"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for table in "plays", "replays":
        op.add_column(table, sa.Column("probabilities", sa.JSON()))
        op.add_column(table, sa.Column("confidences", sa.JSON()))
