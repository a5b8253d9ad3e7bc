"""Keep each stimulus's attributes, and a model's play of it in each variant"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column(
        "stimuli", sa.Column("attributes", sa.JSON(), nullable=False, server_default="{}")
    )
    with op.batch_alter_table("plays") as plays:
        plays.add_column(sa.Column("variant", sa.Integer(), nullable=False, server_default="0"))
        plays.drop_constraint("pk_plays", type_="primary")
        plays.create_primary_key(
            "pk_plays", ["plan_id", "stimulus_id", "model", "weights", "variant"]
        )
