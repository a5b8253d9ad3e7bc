"""The stimuli of a study, and one of them with its click maps, answers and replays."""

import mimetypes
from typing import Literal

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from app.records.tables.participation import assignments, responses, trials
from app.results import jobs
from app.results.filters import ChosenLevels, Filtered, filter_form
from app.results.trial_routes import Filter, PlannedStimulus
from app.studies.choice import Chosen, results_page
from app.trials.plays import trials_query
from app.web.dependencies import Db
from app.web.paging import Pages
from app.web.processes import for_analyses
from flaplab.errors import NotFoundError

PAGE_SIZE = 48
TRIALS_OFFERED = 200


def _has_targets(choice: Chosen) -> None:
    if not choice.plan.design.task_type.has_target:
        raise NotFoundError("This study's scenes have no target")


router = APIRouter(tags=["results"], dependencies=[Depends(_has_targets)])


@router.get("/studies/{name}/analysis/stimuli", include_in_schema=False)
async def stimuli_page(
    request: Request, database: Db, choice: Chosen, filters: Filtered, page: int = 1
) -> Response:
    stimuli = await for_analyses.run(jobs.stimulus.overview, database, choice.source, filters)
    values = await run_in_threadpool(filter_form, database, choice, filters)
    values |= {"stimuli": stimuli, "pages": Pages(request.url, len(stimuli), PAGE_SIZE, page)}
    return await run_in_threadpool(results_page, request, choice, "results/stimuli.html", **values)


@router.get("/studies/{name}/analysis/stimuli/{stimulus_id}", include_in_schema=False)
def stimulus_page(
    request: Request,
    database: Db,
    choice: Chosen,
    filters: Filtered,
    stimulus: PlannedStimulus,
    trial: Filter = None,
) -> Response:
    """`trial` is the one to replay: by default, the first with the most clicks."""
    query = trials_query().where(choice.plan.holds(choice.mode), responses.c.id.is_not(None))
    query = query.where(trials.c.stimulus_id == stimulus.id, ~trials.c.practice)
    form = filter_form(database, choice, filters)
    chosen = ChosenLevels(choice.plan, form["factors"], filters).conditions()
    query = query.where(trials.c.condition.in_([each.id for each in chosen]))
    if not filters.include_excluded:
        query = query.where(~assignments.c.excluded)
    query = query.order_by(trials.c.condition.desc(), trials.c.id).limit(TRIALS_OFFERED)
    with database.read() as connection:
        played = connection.execute(query).all()
    ids = [row.id for row in played]
    values = form | {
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
    stimulus: PlannedStimulus,
    kind: Literal["clicks", "replay"],
    format: Literal["svg", "png", "pdf"],
    trial: Filter = None,
) -> Response:
    """Every observer's click map and answers, or a trial step by step beside the models' runs."""
    content = await for_analyses.run(
        jobs.stimulus.drawing, database, choice.source, filters, stimulus.id, trial, kind, format
    )
    return Response(content, media_type=mimetypes.guess_type(f"{kind}.{format}")[0])
