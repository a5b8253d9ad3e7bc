"""Keep the files that an expectation run was given"""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("expectation_runs", sa.Column("files", sa.LargeBinary()))
