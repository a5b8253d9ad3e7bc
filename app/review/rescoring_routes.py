"""Shows what rescoring a study would change, and does it."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response

from app.accounts.guards import EditableStudy, Staff
from app.review.rescoring import Rescoring, preview, rescore
from app.web.dependencies import Db
from app.web.pages import page
from app.web.paging import Pages
from app.web.processes import for_review

router = APIRouter(tags=["scoring"])

CHANGES_A_PAGE = 100


@router.get("/api/studies/{name}/rescoring")
async def what_rescoring_changes(database: Db, study: EditableStudy) -> Rescoring:
    """Changes nothing."""
    return await for_review.run(preview, database, study=study.name)


@router.post("/api/studies/{name}/rescoring")
async def rescore_study(
    database: Db, user: Staff, study: EditableStudy, token: Annotated[str, Body(embed=True)]
) -> Rescoring:
    """`token` is that of the preview. If the outcome has changed since, nothing is rescored."""
    return await for_review.run(rescore, database, study=study.name, token=token, actor=user.name)


@router.get("/studies/{name}/scores", include_in_schema=False)
async def scores_page(
    request: Request,
    database: Db,
    study: EditableStudy,
    number: Annotated[int, Query(alias="page")] = 1,
) -> Response:
    outcome = await what_rescoring_changes(database, study)
    pages = Pages(request.url, len(outcome.changes), CHANGES_A_PAGE, number)
    return page(request, "scoring/scores.html", study=study, outcome=outcome, pages=pages)
