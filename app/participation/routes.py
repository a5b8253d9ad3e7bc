"""The routes that participants use. A token in the path is all they need: no cookies.

Requests reach them through `app.web.shortcut`, so they take no dependencies.
"""

from asyncio import to_thread
from functools import lru_cache, partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, StringConstraints

from app.database.connection import Database
from app.participation.links import follow_link
from app.participation.progress import Progress, give_up_place, read_progress, reply_to_screen
from app.participation.saving import Save
from app.participation.stage import stage_of
from app.scoring.scorer import load_scorer
from app.studies.tables import Mode
from app.tasks.interface import Action, Sent, Trial
from app.web.pages import templates
from flaplab.errors import named_faults

router = APIRouter(tags=["participants"])

Parameter = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=4000)]
Count = Annotated[int, Path(ge=0, le=10_000)]


class Knock(Sent):
    secret: str = Field(pattern=r"^[0-9a-f]{32}$", description="Drawn and kept by the browser")
    parameters: dict[Parameter, Parameter] = Field({}, max_length=50, description="Of the link")


class Admission(BaseModel):
    token: str


class TrialList(BaseModel):
    task: str
    practice: int
    trials: list[dict[str, Any]]


class Feedback(BaseModel):
    correct: bool
    category: str


class Receipt(BaseModel):
    repeat: bool
    feedback: Feedback | None = None


@router.put("/api/play/{token}/trials/{position}/actions/{index}", response_class=Response)
async def save_action(
    request: Request, token: str, position: Count, index: Count, action: Action
) -> Response:
    """Store a click and reply with the PNG that it reveals. `X-Action` is what was stored."""
    stage = stage_of(request)
    script = await stage.script(token)
    trial = script.trial(position)
    repeat, stored = await stage.saves.submit(Save(script, position, action, index))
    assert stored is not None
    png = await stage.png(partial(script.design.rules.reveal, trial, stored, repeat=repeat))
    return Response(png, media_type="image/png", headers={"X-Action": stored.model_dump_json()})


@router.put("/api/play/{token}/trials/{position}/response", response_model=Receipt)
async def save_response(
    request: Request, token: str, position: Count, fields: Annotated[dict[str, Any], Body()]
) -> Response:
    """Store the answer that ends a trial. Its fields are those of the task's `Response`."""
    stage = stage_of(request)
    script = await stage.script(token)
    trial, design = script.trial(position), script.design
    with named_faults():
        response = design.rules.Response.model_validate(fields)
    saved = await stage.saves.submit(Save(script, position, response))
    receipt = Receipt(repeat=saved.repeat)
    if position < script.practice and design.practice.feedback and design.rules.hides_target:
        receipt.feedback = await to_thread(
            _judge, stage.database, script.version.plan_id, trial, response.answer
        )
    return Response(receipt.model_dump_json(exclude_none=True), media_type="application/json")


def _judge(database: Database, plan_id: int, trial: Trial, answer: str) -> Feedback:
    given = trial.stimulus.id, answer
    with database.read() as connection:
        score = load_scorer(connection, plan_id).scores(connection, [given])[given]
    return Feedback(correct=score.correct, category=trial.stimulus.category)


@router.get("/api/play/{token}/trials/{position}/picture", response_class=Response)
async def trial_picture(request: Request, token: str, position: Count) -> Response:
    stage = stage_of(request)
    script = await stage.script(token)
    png = await stage.png(partial(script.design.rules.picture, script.trial(position)))
    return Response(png, media_type="image/png")


@router.get("/api/play/{token}")
async def progress(request: Request, token: str) -> Progress:
    stage = stage_of(request)
    return await to_thread(read_progress, stage.database, await stage.script(token))


@router.get("/api/play/{token}/trials")
async def trial_list(request: Request, token: str) -> TrialList:
    script = await stage_of(request).script(token)
    describe = script.design.rules.describe
    return TrialList(
        task=script.design.task,
        practice=script.practice,
        trials=[{"size": trial.frame_size, **describe(trial)} for trial in script.trials],
    )


@router.put("/api/play/{token}/screens/{key}/{attempt}")
async def save_screen_reply(
    request: Request, token: str, key: str, attempt: Count, reply: dict[str, Any]
) -> Progress:
    stage = stage_of(request)
    script = await stage.script(token)
    return await to_thread(
        reply_to_screen, stage.database, script, key=key, attempt=attempt, reply=reply
    )


@router.post("/api/play/{token}/leave", status_code=204)
async def leave(request: Request, token: str) -> Response:
    """Stop for now: the place reopens at once, and the answers so far are kept."""
    stage = stage_of(request)
    script = await stage.script(token)
    await to_thread(give_up_place, stage.database, script.assignment_id)
    return Response(status_code=204)


@router.post("/s/{key}")
async def enter(request: Request, key: str, knock: Knock) -> Admission:
    stage = stage_of(request)
    stage.entry_rate.check(request.client.host if request.client else "")
    return Admission(token=await stage.admit(key, knock.parameters, knock.secret))


@router.get("/s/{key}", include_in_schema=False)
async def entry_page(request: Request, key: str) -> HTMLResponse:
    """Takes no place, so that link previews and crawlers take none."""
    stage = stage_of(request)
    if (found := stage.recent_links.get(key)) is None:
        found = stage.recent_links[key] = await to_thread(follow_link, stage.database, key)
    study, mode = found
    return HTMLResponse(_page(study.design.heading, mode, "enter"))


@router.get("/play/{token}", include_in_schema=False)
async def play_page(request: Request, token: str) -> HTMLResponse:
    script = await stage_of(request).script(token)
    return HTMLResponse(_page(script.design.heading, script.mode, "play"))


@lru_cache(256)
def _page(heading: str, mode: Mode, module: str) -> str:
    return templates.get_template("play/page.html").render(
        heading=heading, mode=mode, module=module
    )
