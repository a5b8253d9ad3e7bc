"""The JSON API for studies. The builder uses it too."""

import json
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.accounts.guards import EditableStudy, Experimenter, ReadableStudy, Staff, visible_to
from app.design.recruiting import Recruiting
from app.design.schema import with_lists
from app.design.study import Design, parse_design, parse_study_file, study_schema, toml_of
from app.records.studies import Study, find_version
from app.records.tables.studies import State
from app.studies.deleting import delete_study
from app.studies.overview import (
    StudyDetails,
    StudySummary,
    VersionSummary,
    details_of,
    history_of,
    list_summaries,
    shown_fields,
)
from app.studies.replanning import NewPlanError
from app.studies.service import clone_study, create_study, edit_study, set_state
from app.studies.updating_models import update_models
from app.web.dependencies import Db, public_url
from flaplab.errors import ConflictError, InputError

router = APIRouter(prefix="/api/studies", tags=["studies"])

TOML = "application/toml"
DESIGN_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": with_lists(study_schema())},
            TOML: {"schema": {"type": "string"}},
        },
    }
}


async def _sent_design(request: Request) -> Design:
    """Read here and not by FastAPI, so that faults are worded as they are for a file."""
    content = await request.body()
    if "json" not in request.headers.get("content-type", ""):
        return await run_in_threadpool(parse_study_file, content)
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The design is not valid JSON: {error}") from None
    return await run_in_threadpool(parse_design, fields)


SentDesign = Annotated[Design, Depends(_sent_design)]


def _details(request: Request, database: Db, study: Study, may_edit: bool = True) -> StudyDetails:
    with database.read() as connection:
        return details_of(connection, study, address=public_url(request), may_edit=may_edit)


@router.get("")
def list_studies(database: Db, user: Staff) -> list[StudySummary]:
    """The studies that you can see, newest first."""
    with database.read() as connection:
        return list_summaries(connection, visible_to(user))


@router.post("", status_code=201, openapi_extra=DESIGN_BODY)
def add_study(
    request: Request, database: Db, user: Experimenter, design: SentDesign, launch: bool = False
) -> StudyDetails:
    """Create a draft, or with `launch` a live study. You become a member of it."""
    state = State.LIVE if launch else State.DRAFT
    return _details(request, database, create_study(database, design, state=state, by=user))


@router.get("/{name}")
def read_study(request: Request, database: Db, study: ReadableStudy) -> StudyDetails:
    return _details(request, database, study, request.state.may_edit)


@router.delete("/{name}", status_code=204)
def remove_study(database: Db, user: Staff, study: EditableStudy) -> None:
    """Refused once people have come. Its previews and simulated participants go with it."""
    delete_study(database, study, by=user)


@router.put("/{name}/design", openapi_extra=DESIGN_BODY)
def save_design(
    request: Request,
    database: Db,
    user: Staff,
    study: EditableStudy,
    design: SentDesign,
    based_on: Annotated[int | None, Query(description="Refuse if this is not the newest")] = None,
    new_plan: Annotated[bool, Query(description="Allow the edit to start a new plan")] = False,
    retake_set: Annotated[bool, Query(description="Use the stimulus set as it is now")] = False,
) -> StudyDetails:
    """Save the whole design as the next version."""
    try:
        edited = edit_study(
            database,
            study.name,
            design,
            by=user,
            based_on=based_on,
            new_plan=new_plan,
            retake_set=retake_set,
        )
    except NewPlanError as warning:
        raise ConflictError(f"new_plan: {warning}") from None
    return _details(request, database, edited)


@router.put("/{name}/recruiting", status_code=204)
def set_recruiting(database: Db, user: Staff, study: EditableStudy, terms: Recruiting) -> None:
    """Replace the design's `recruiting` section, which makes a new version."""
    design = parse_design(study.design.as_dict() | {"recruiting": terms.model_dump()})
    edit_study(database, study.name, design, by=user, based_on=study.version.number, new_plan=False)


@router.post("/{name}/update-models")
def take_new_weights(
    request: Request, database: Db, user: Staff, study: EditableStudy
) -> StudyDetails:
    """Pin the installed weights of each model whose pinned ones have been replaced."""
    return _details(request, database, update_models(database, study, by=user))


@router.put("/{name}/state")
def change_state(
    request: Request,
    database: Db,
    user: Staff,
    study: EditableStudy,
    state: Annotated[State, Body(embed=True)],
) -> StudyDetails:
    """Launch, pause or close."""
    return _details(request, database, set_state(database, study.name, state, by=user))


@router.post("/{name}/clone", status_code=201)
def clone(
    request: Request,
    database: Db,
    user: Staff,
    study: EditableStudy,
    new_name: Annotated[str, Body(embed=True)],
) -> StudyDetails:
    """Make a draft with the same design and a seed of its own."""
    return _details(request, database, clone_study(database, study, name=new_name, by=user))


@router.get("/{name}/versions")
def list_versions(request: Request, database: Db, study: ReadableStudy) -> list[VersionSummary]:
    """Newest first, each with what it changed."""
    with database.read() as connection:
        return history_of(connection, study, may_edit=request.state.may_edit)


@router.get("/{name}/versions/{number}/file", response_class=Response)
def study_file(request: Request, database: Db, study: ReadableStudy, number: int) -> Response:
    """One version as TOML, with every default written out."""
    with database.read() as connection:
        design = find_version(connection, study, number).design
    fields = shown_fields(design, may_edit=request.state.may_edit)
    file_name = quote(f"{study.name}-v{number}.toml")
    return Response(
        toml_of(fields),
        media_type=TOML,
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}"},
    )
