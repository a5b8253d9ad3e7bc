"""Participants' routes outside the trials: looking at a study, coming back and withdrawing."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import exists, select

from app.participation.leaving import withdraw
from app.participation.links import follow_link
from app.participation.runtime import OwnedSchedule, TokenSchedule
from app.records.tables.participation import Status, assignments, screen_replies
from app.records.tables.recruiting import identities
from app.web.dependencies import Db
from app.web.markdown import render_markdown

router = APIRouter(tags=["participants"])


class EarlierVisit(BaseModel):
    named: bool = Field(description="The link named the person, and not only their browser")
    begun: bool
    ended: bool


@router.get("/api/play/{token}/visit")
def earlier_visit(database: Db, schedule: TokenSchedule) -> EarlierVisit:
    """What the entry page must know before it lets a browser back in: people share computers."""
    own = schedule.assignment_id
    active = (assignments.c.id == own) & (assignments.c.status == Status.ACTIVE)
    facts = select(
        exists().where(identities.c.assignment_id == own).label("named"),
        exists().where(screen_replies.c.assignment_id == own).label("begun"),
        (~exists().where(active)).label("ended"),
    )
    with database.read() as connection:
        return EarlierVisit(**connection.execute(facts).one()._asdict())


class Instructions(BaseModel):
    heading: str
    html: str


@router.get("/s/{key}/instructions")
def instructions(database: Db, key: str) -> Instructions:
    """For somebody who has not accepted the HIT yet. It reserves nothing."""
    design = follow_link(database, key)[0].design
    return Instructions(heading=design.heading, html=render_markdown(design.instructions))


@router.post("/api/play/{token}/withdraw", status_code=204)
def withdraw_from_study(database: Db, schedule: OwnedSchedule) -> None:
    """Delete every answer for good. `X-Secret` is that of the browser that entered."""
    withdraw(database, schedule.assignment_id)
