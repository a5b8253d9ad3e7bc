"""Count the changes to each assignment's stored answers, and drop erased people's codes"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column(
        "assignments", sa.Column("rewrites", sa.Integer(), nullable=False, server_default="0")
    )
    op.execute(
        "UPDATE assignments SET completion_code = '' "
        "WHERE id IN (SELECT assignment_id FROM withdrawals WHERE erased)"
    )
