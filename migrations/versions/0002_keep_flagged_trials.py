"""Keep the flagged trials beside their counts"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("DELETE FROM tallies")  # derived from the answers: the server counts them again
    with op.batch_alter_table("tallies") as tallies:
        tallies.add_column(sa.Column("flagged", sa.JSON(), nullable=False))
