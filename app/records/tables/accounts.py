from enum import StrEnum

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text

from app.database.schema import Timestamp, metadata, now


class Role(StrEnum):
    ADMIN = "admin"
    EXPERIMENTER = "experimenter"
    ANALYST = "analyst"


users = Table(
    "users",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("password_hash", Text),  # null until they choose a password
    Column("role", Text, nullable=False),
    Column("disabled", Boolean, nullable=False, default=False),
    Column("created_at", Timestamp, nullable=False, default=now),
)

# Admins reach every study without a row here.
members = Table(
    "members",
    metadata,
    Column("study_id", ForeignKey("studies.id"), primary_key=True),
    Column("user_id", ForeignKey("users.id"), primary_key=True),
    Column("role", Text, nullable=False),
)

credentials = Table(
    "credentials",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("user_id", ForeignKey("users.id"), nullable=False),
    Column("kind", Text, nullable=False),  # session, api or welcome
    Column("label", Text, nullable=False, default=""),
    Column("created_at", Timestamp, nullable=False, default=now),
    Column("expires_at", Timestamp),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Timestamp, nullable=False, default=now),
    Column("actor", Text, nullable=False),
    Column("study_id", ForeignKey("studies.id"), index=True),
    Column("action", Text, nullable=False),
)

# By name and not by address, which is never stored.
login_attempts = Table(
    "login_attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name_digest", Text, nullable=False, index=True),
    Column("at", Timestamp, nullable=False, default=now),
)


installation_keys = Table(
    "installation_keys",
    metadata,
    Column("purpose", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
