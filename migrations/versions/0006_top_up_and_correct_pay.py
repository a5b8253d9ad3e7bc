"""Top up payments, and correct mistyped pay"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    with op.batch_alter_table("payments") as payments:
        payments.add_column(
            sa.Column("instalment", sa.Integer(), nullable=False, server_default="0")
        )
        payments.add_column(
            sa.Column("extra_place", sa.Boolean(), nullable=False, server_default=sa.false())
        )
        payments.drop_constraint(op.f("uq_payments_study_id_person_kind"), type_="unique")
        payments.create_unique_constraint(
            op.f("uq_payments_study_id_person_kind_instalment"),
            ["study_id", "person", "kind", "instalment"],
        )
    op.create_table(
        "pay_corrections",
        sa.Column("version_id", sa.Integer(), sa.ForeignKey("versions.id"), primary_key=True),
        sa.Column("corrected_to", sa.Integer(), sa.ForeignKey("versions.id"), nullable=False),
    )
