"""Keeps what an experimenter pasted from a recruiter."""

from sqlalchemy import Connection, select

from app.database.connection import put
from app.records.tables.recruiting import setups


def read_setup(connection: Connection, study_id: int, recruiter: str) -> dict[str, str]:
    query = select(setups.c.secrets).filter_by(study_id=study_id, recruiter=recruiter)
    return connection.scalar(query) or {}


def is_set_up(connection: Connection, study_id: int, recruiter: str) -> bool:
    return any(read_setup(connection, study_id, recruiter).values())


def save_setup(
    connection: Connection, study_id: int, recruiter: str, secrets: dict[str, str]
) -> None:
    put(connection, setups, study_id=study_id, recruiter=recruiter, secrets=secrets)
