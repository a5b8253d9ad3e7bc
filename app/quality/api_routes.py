"""The JSON API for participants and exclusions. The pages are built on these functions."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import Field

from app.accounts.audit import audit
from app.accounts.guards import Admin, EditableStudy, ReadableStudy, Staff
from app.database.connection import Database
from app.participation.leaving import erase
from app.quality.details import ParticipantDetails, read_details
from app.quality.exclusion import decide
from app.quality.listing import (
    Participant,
    ParticipantPage,
    ParticipantQuery,
    check_belongs,
    ids_known_as,
    list_participants,
    read_participants,
)
from app.tasks.sections import Line, Section
from app.web.dependencies import Db, RowId

router = APIRouter(prefix="/api", tags=["quality"])

ONE = "/studies/{name}/participants/{assignment_id}"


class Exclusion(Section):
    excluded: bool
    reason: Line = Field("", description="Needed to exclude. Analysts can read it")


class Search(Section):
    """Sent as a body, so that no address or log holds the id."""

    recruiter_id: Line = Field(min_length=1)


def _participant(database: Db, study: ReadableStudy, assignment_id: RowId) -> int:
    with database.read() as connection:
        check_belongs(connection, study.id, assignment_id)
    return assignment_id


ParticipantId = Annotated[int, Depends(_participant)]


def _audit_view(
    database: Database, user: Staff, study_id: int | None, shown: list[Participant]
) -> None:
    if count := sum(each.recruiter_id is not None for each in shown):
        whose = (
            f"id of participant {shown[0].id}"
            if len(shown) == 1
            else f"ids of {count:,} participants"
        )
        with database.write() as connection:
            audit(connection, user.name, f"Viewed the recruiter {whose}", study_id=study_id)


@router.get("/studies/{name}/participants")
def participants(
    request: Request,
    database: Db,
    study: ReadableStudy,
    user: Staff,
    selection: Annotated[ParticipantQuery, Query()],
) -> ParticipantPage:
    with database.snapshot() as connection:
        listing = list_participants(
            connection, study.id, selection, identified=request.state.may_edit
        )
    _audit_view(database, user, study.id, listing.participants)
    return listing


@router.get(ONE)
def participant(
    request: Request, database: Db, study: ReadableStudy, user: Staff, id_: ParticipantId
) -> ParticipantDetails:
    with database.snapshot() as connection:
        details = read_details(connection, id_, identified=request.state.may_edit)
    _audit_view(database, user, study.id, [details])
    return details


@router.put(f"{ONE}/exclusion", status_code=204)
def set_exclusion(
    database: Db, study: EditableStudy, user: Staff, id_: ParticipantId, exclusion: Exclusion
) -> None:
    """Exclude, which reopens the place, or include again. Data and payment stay as they are."""
    decide(database, id_, **dict(exclusion), actor=user.name)


@router.post(f"{ONE}/erase", status_code=204)
def erase_participant(database: Db, user: Admin, id_: ParticipantId) -> None:
    """Delete their answers and their recruiter id for good."""
    erase(database, id_, actor=user.name)


@router.post("/studies/{name}/participants/find")
def find_in_study(
    database: Db, study: EditableStudy, user: Staff, search: Search
) -> list[Participant]:
    return _find(database, user, search, study.id)


@router.post("/participants/find")
def find_everywhere(database: Db, user: Admin, search: Search) -> list[Participant]:
    return _find(database, user, search, None)


def _find(
    database: Database, user: Staff, search: Search, study_id: int | None
) -> list[Participant]:
    with database.snapshot() as connection:
        ids = ids_known_as(connection, search.recruiter_id, study_id)
        found = read_participants(connection, ids, identified=True)
    _audit_view(database, user, study_id, found)
    return found
