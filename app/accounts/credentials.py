"""Sessions, API tokens and welcome links. Only their digests are stored."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from app.database.schema import now
from app.records.keys import digest
from app.records.tables.accounts import Role, credentials, users

Kind = Literal["session", "api", "welcome"]
LIFETIMES = {"session": timedelta(days=14), "welcome": timedelta(days=2)}


@dataclass(frozen=True)
class User:
    id: int
    name: str
    role: Role
    has_password: bool


def issue(connection: Connection, user_id: int, kind: Kind, *, label: str = "") -> str:
    secret = secrets.token_urlsafe(32)
    connection.execute(
        insert(credentials).values(
            digest=digest(secret),
            user_id=user_id,
            kind=kind,
            label=label,
            expires_at=now() + LIFETIMES[kind] if kind in LIFETIMES else None,
        )
    )
    return secret


def revoke(connection: Connection, secret: str) -> None:
    connection.execute(delete(credentials).filter_by(digest=digest(secret)))


def holder(connection: Connection, secret: str, kind: Kind) -> User | None:
    row = connection.execute(
        select(users)
        .join(credentials)
        .where(
            credentials.c.digest == digest(secret),
            credentials.c.kind == kind,
            credentials.c.expires_at.is_(None) | (credentials.c.expires_at > now()),
            ~users.c.disabled,
        )
    ).first()
    return User(row.id, row.name, Role(row.role), row.password_hash is not None) if row else None
