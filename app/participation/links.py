"""Finds the study behind a link."""

from functools import lru_cache

from sqlalchemy import bindparam, func, select

from app.database.connection import Database
from app.languages.words import phrase
from app.records.studies import Study, Version, read_versions
from app.records.tables.studies import Mode, State, links, studies, versions
from app.studies.service import update_draft
from flaplab.errors import NotFoundError

UNKNOWN_LINK = phrase("unknown_link")

_NEWEST = select(func.max(versions.c.id)).where(versions.c.study_id == studies.c.id)
_BEHIND = (
    select(studies, links.c.mode, _NEWEST.scalar_subquery().label("version_id"))
    .join(links)
    .where(links.c.key == bindparam("key"))
)


def follow_link(database: Database, key: str) -> tuple[Study, Mode]:
    with database.read() as connection:
        row = connection.execute(_BEHIND, {"key": key}).first()
    if row is None:
        raise NotFoundError(UNKNOWN_LINK)
    version = frozen_version(database, row.version_id)
    study, mode = Study(row.id, row.name, State(row.state), version), Mode(row.mode)
    return study if mode == Mode.LIVE else update_draft(database, study), mode


@lru_cache(256)
def frozen_version(database: Database, version_id: int) -> Version:
    """It never changes, and its design is slow to parse."""
    with database.read() as connection:
        for version in read_versions(connection, versions.c.id == version_id):
            return version
    raise NotFoundError(UNKNOWN_LINK)
