"""What a visitor sees after a study with `procedure.show_results`: each flap lifted."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.participation.scripts import Script
from app.participation.stage import OwnedScript, stage_of
from app.participation.tables import Status, assignments, trials
from app.results.plans import plan_of_version
from app.results.progress import recent_backlog
from app.results.titles import cards_of
from app.results.walkthrough import (
    PictureKind,
    Walkthrough,
    Walkthroughs,
    picture_png,
    trials_query,
)
from app.web.dependencies import Db
from app.web.errors import ForbiddenError

router = APIRouter(tags=["participants"])

PLAYING = "The worker is playing."


class OwnResults(BaseModel):
    trials: list[Walkthrough]
    behind: dict[str, str] = Field(description="Why, for each model that has yet to play some")


def _finished(database: Db, script: OwnedScript) -> Script:
    with database.read() as connection:
        status = connection.scalar(select(assignments.c.status).filter_by(id=script.assignment_id))
    if not script.design.procedure.show_results:
        raise ForbiddenError("This study does not show its results.")
    if status != Status.COMPLETED:
        raise ForbiddenError("The flaps are lifted once you have finished.")
    return script


FinishedScript = Annotated[Script, Depends(_finished)]


@router.get(
    "/api/play/{token}/results",
    response_model_exclude={"trials": {"__all__": {"stimulus", "stimulus_id"}}},
)
def own_results(database: Db, script: FinishedScript) -> OwnResults:
    query = trials_query().where(trials.c.assignment_id == script.assignment_id, ~trials.c.practice)
    with database.snapshot() as connection:
        plan = plan_of_version(connection, script.version.study_id, script.version.id)
        rows = connection.execute(query.order_by(trials.c.position)).all()
        played = Walkthroughs(connection, plan, cards_of(database.settings, plan), rows).all()
        waiting = {run.observer for trial in played for run in trial.runs if run.waiting}
        behind = {
            player.model: recent_backlog(connection, player, script.mode).reason or PLAYING
            for name, player in (plan.players | plan.replayers).items()
            if name in waiting
        }
    return OwnResults(trials=played, behind=behind)


@router.get("/api/play/{token}/results/{position}/{kind}.png", response_class=Response)
def own_picture(
    request: Request, script: FinishedScript, position: int, kind: PictureKind
) -> Response:
    stimulus = script.trial(position).stimulus
    png = picture_png(stage_of(request).frames, script.design, stimulus, kind)
    return Response(png, media_type="image/png")
