"""Record which release of Flaplab froze each version of a design"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("versions", sa.Column("flaplab", sa.Text()))
