"""The admin's queue of answers, and the rescoring of a study."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import BaseModel, Field

from app.accounts.audit import audit
from app.accounts.guards import Admin, EditableStudy, ReadableStudy, Staff
from app.database.schema import LARGEST_INTEGER
from app.records.frames import FrameCache
from app.records.plans import MODES
from app.records.studies import stimuli_by_id
from app.records.tables.scoring import Verdict
from app.records.tables.studies import Mode
from app.review.rescoring import Rescoring, is_kept, preview, rescore
from app.tasks.interface import TypedText
from app.tasks.stimulus import Stimulus
from app.trials.scoring.decisions import agreements, decide, in_force
from app.trials.scoring.queue import ReviewQueue, read_queue, study_decisions
from app.web.dependencies import Db, RowId
from app.web.pages import page
from app.web.paging import Pages
from app.web.processes import for_review
from app.web.revalidating import revalidated
from flaplab.errors import NotFoundError
from flaplab.geometry import Viewing

router = APIRouter(tags=["scoring"])

LARGE_AND_UNSTRETCHED = Viewing(width=720, height=560, keep_aspect=True)
DECISIONS_A_PAGE = 100


class ReviewDecision(BaseModel):
    stimulus: int = Field(ge=0, le=LARGEST_INTEGER)
    answer: TypedText
    verdict: Verdict


def _target(database: Db, stimulus_id: int) -> Stimulus:
    with database.read() as connection:
        found = stimuli_by_id(connection, [stimulus_id]).get(stimulus_id)
    if found is None or found.box is None:
        raise NotFoundError(f"There is no target {stimulus_id}")
    return found


@router.get("/api/studies/{name}/review")
async def answers_to_review(
    database: Db, admin: Admin, study: ReadableStudy, mode: Mode = Mode.LIVE, second: bool = False
) -> ReviewQueue:
    """Unmatched and doubtful answers; with `second`, those that only others have decided."""
    return await for_review.run(
        read_queue,
        database,
        study=study.name,
        admin=admin.name,
        mode=mode,
        second_opinion=second,
    )


@router.post("/api/studies/{name}/review", status_code=204)
def decide_on_answer(
    database: Db, admin: Admin, study: ReadableStudy, decision: ReviewDecision
) -> None:
    """Open studies of that stimulus, or of its category, are rescored. `undo` takes yours back."""
    target = _target(database, decision.stimulus)
    with database.write() as connection:
        decide(
            connection,
            actor=admin.name,
            stimulus_id=target.id,
            answer=decision.answer,
            verdict=decision.verdict,
        )
        action = f"Reviewed an answer for {target.category} {target.name}: {decision.verdict}"
        audit(connection, admin.name, action, study_id=study.id)


@router.get("/studies/{name}/review", include_in_schema=False)
def review_page(
    request: Request,
    database: Db,
    admin: Admin,
    study: ReadableStudy,
    mode: Mode = Mode.LIVE,
    second: bool = False,
) -> Response:
    with database.read() as connection:
        kept = is_kept(connection, study)
    shown: dict[str, Any] = {"mode": mode, "modes": MODES, "second": second, "names_kept": kept}
    return page(request, "scoring/review.html", study=study, **shown)


@router.get("/studies/{name}/review/decisions", include_in_schema=False)
def decisions_page(
    request: Request,
    database: Db,
    admin: Admin,
    study: ReadableStudy,
    number: Annotated[int, Query(alias="page")] = 1,
) -> Response:
    with database.read() as connection:
        latest = study_decisions(connection, study)
        kept = is_kept(connection, study)
    holding = {decision.item: decision for decision in in_force(latest)}
    own = [decision for decision in reversed(latest) if decision.actor == admin.name]
    pages = Pages(request.url, len(own), DECISIONS_A_PAGE, number)
    return page(
        request,
        "scoring/decisions.html",
        study=study,
        agreements=agreements(latest),
        own=[(decision, holding[decision.item]) for decision in own[pages.start : pages.stop]],
        pages=pages,
        names_kept=kept,
    )


@router.get("/studies/{name}/review/pictures/{stimulus}", include_in_schema=False)
def lifted_picture(
    request: Request, database: Db, admin: Admin, study: ReadableStudy, stimulus: RowId
) -> Response:
    png = FrameCache(database).lifted_png(_target(database, stimulus), LARGE_AND_UNSTRETCHED)
    return revalidated(request, png, "image/png")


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
