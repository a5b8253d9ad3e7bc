"""The stimuli of a study, and one of them with its click maps, answers and replays."""

import mimetypes
from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from app.records.tables.participation import assignments, responses, trials
from app.results.filters import Filtered, filter_form
from app.results.trial_routes import Filter, stimulus_of
from app.studies.choice import Choice, Chosen, results_page
from app.tasks.stimulus import Stimulus
from app.trials.plays import trials_query
from app.web.dependencies import Db, RowId
from app.web.paging import Pages
from app.web.processes import RemoteModule, for_analyses
from flaplab.errors import NotFoundError

if TYPE_CHECKING:
    from app.results import stimulus as stimulus_views
else:
    stimulus_views = RemoteModule("app.results.stimulus")


PAGE_SIZE = 48
TRIALS_OFFERED = 200


def _has_targets(choice: Chosen) -> None:
    if not choice.plan.design.task_type.has_target:
        raise NotFoundError("This study's scenes have no target")


router = APIRouter(tags=["results"], dependencies=[Depends(_has_targets)])


@router.get("/studies/{name}/analysis/stimuli", include_in_schema=False)
async def stimuli_page(
    request: Request,
    database: Db,
    choice: Chosen,
    filters: Filtered,
    page: int = 1,
) -> Response:
    stimuli = await for_analyses.run(
        stimulus_views.overview, database, source=choice.source, filters=filters
    )
    values = await run_in_threadpool(filter_form, database, choice, filters)
    values |= {"stimuli": stimuli, "pages": Pages(request.url, len(stimuli), PAGE_SIZE, page)}
    return await run_in_threadpool(results_page, request, choice, "results/stimuli.html", **values)


@router.get("/studies/{name}/analysis/stimuli/{stimulus_id}", include_in_schema=False)
def stimulus_page(
    request: Request,
    database: Db,
    choice: Chosen,
    filters: Filtered,
    stimulus_id: RowId,
    trial: Filter = None,
) -> Response:
    """`trial` is the one to replay: by default, the first with the most clicks."""
    stimulus = _stimulus(database, choice, stimulus_id)
    query = trials_query().where(choice.plan.holds(choice.mode), responses.c.id.is_not(None))
    query = query.where(trials.c.stimulus_id == stimulus_id, ~trials.c.practice)
    if filters.condition:
        query = query.where(trials.c.condition.in_(filters.condition))
    if not filters.include_excluded:
        query = query.where(~assignments.c.excluded)
    query = query.order_by(trials.c.condition.desc(), trials.c.id).limit(TRIALS_OFFERED)
    with database.read() as connection:
        played = connection.execute(query).all()
    ids = [row.id for row in played]
    values = filter_form(database, choice, filters) | {
        "stimulus": stimulus,
        "categories": [],
        "played": played,
        "trial_id": trial if trial in ids else next(iter(ids), None),
    }
    return results_page(request, choice, "results/stimulus.html", **values)


@router.get("/api/studies/{name}/stimuli/{stimulus_id}/{kind}.{format}", response_class=Response)
async def stimulus_drawing(
    database: Db,
    choice: Chosen,
    filters: Filtered,
    stimulus_id: RowId,
    kind: Literal["clicks", "replay"],
    format: Literal["svg", "png", "pdf"],
    trial: Filter = None,
) -> Response:
    """Every observer's click map and answers, or a trial step by step beside the models' runs."""
    await run_in_threadpool(_stimulus, database, choice, stimulus_id)
    content = await for_analyses.run(
        stimulus_views.drawing,
        database,
        source=choice.source,
        filters=filters,
        stimulus_id=stimulus_id,
        trial_id=trial,
        kind=kind,
        format=format,
    )
    return Response(content, media_type=mimetypes.guess_type(f"{kind}.{format}")[0])


def _stimulus(database: Db, choice: Choice, stimulus_id: int) -> Stimulus:
    with database.read() as connection:
        return stimulus_of(connection, choice, stimulus_id)
