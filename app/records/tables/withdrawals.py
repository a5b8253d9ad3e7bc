from sqlalchemy import Boolean, Column, ForeignKey, Table, Text

from app.database.schema import metadata

withdrawals = Table(
    "withdrawals",
    metadata,
    Column("assignment_id", ForeignKey("assignments.id"), primary_key=True),
    Column("former_status", Text, nullable=False),  # whoever had completed has earned their pay
    Column("erased", Boolean, nullable=False),
)
