from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response

from app.accounts.guards import Admin, EditableStudy, ReadableStudy, Staff
from app.quality import api_routes as api
from app.quality.api_routes import ONE, Exclusion, ParticipantId, Search
from app.quality.exclusion import stated_rules
from app.quality.listing import ParticipantQuery, count_by_mode
from app.records.tables.participation import Status
from app.records.tables.studies import Mode
from app.web.dependencies import Db
from app.web.pages import page, see_other, study_path
from app.web.paging import Pages

router = APIRouter(include_in_schema=False)


@router.get("/studies/{name}/participants")
def participants_tab(
    request: Request,
    database: Db,
    study: ReadableStudy,
    user: Staff,
    selection: Annotated[ParticipantQuery, Query()],
) -> Response:
    with database.read() as connection:
        by_mode = count_by_mode(connection, study.id)
    if "mode" not in request.query_params:
        selection.mode = next((mode for mode in Mode if mode in by_mode), Mode.LIVE)
    listing = api.participants(request, database, study, user, selection)

    def address(**changes: Any) -> str:
        fields = selection.model_dump(mode="json") | {"page": 1} | changes
        return f"?{urlencode({name: value for name, value in fields.items() if value is not None})}"

    return page(
        request,
        "quality/participants.html",
        study=study,
        listing=listing,
        pages=Pages(request.url, listing.total, selection.page_size, selection.page),
        selection=selection,
        address=address,
        modes={mode: by_mode.get(mode, 0) for mode in Mode},
        statuses=list(Status),
        rules=[words for _, words in stated_rules(study.design.exclusion).values()],
    )


@router.get(ONE)
def participant_page(
    request: Request, database: Db, study: ReadableStudy, user: Staff, id_: ParticipantId
) -> Response:
    details = api.participant(request, database, study, user, id_)
    return page(request, "quality/participant.html", study=study, person=details)


@router.post(f"{ONE}/exclusion")
def exclusion_form(
    database: Db,
    study: EditableStudy,
    user: Staff,
    id_: ParticipantId,
    exclusion: Annotated[Exclusion, Form()],
) -> Response:
    api.set_exclusion(database, study, user, id_, exclusion)
    return see_other(study_path(study.name, f"/participants/{id_}"))


@router.post(f"{ONE}/erase")
def erasure_form(database: Db, user: Admin, study: ReadableStudy, id_: ParticipantId) -> Response:
    api.erase_participant(database, user, id_)
    return see_other(study_path(study.name, f"/participants/{id_}"))


@router.post("/studies/{name}/participants/find")
def study_search_form(
    request: Request,
    database: Db,
    study: EditableStudy,
    user: Staff,
    search: Annotated[Search, Form()],
) -> Response:
    found = api.find_in_study(database, study, user, search)
    return page(request, "quality/found.html", study=study, found=found)


@router.get("/participants")
def search_page(request: Request, user: Admin) -> Response:
    return page(request, "quality/found.html", study=None, found=None)


@router.post("/participants/find")
def search_form(
    request: Request, database: Db, user: Admin, search: Annotated[Search, Form()]
) -> Response:
    found = api.find_everywhere(database, user, search)
    return page(request, "quality/found.html", study=None, found=found)
