from sqlalchemy import Column, Table, Text

from app.database.schema import metadata

installation_keys = Table(
    "installation_keys",
    metadata,
    Column("purpose", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
