"""What the entry page must know before it lets a browser back in: people share computers."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import exists, select

from app.participation.runtime import TokenSchedule
from app.records.tables.participation import Status, assignments, screen_replies
from app.records.tables.recruiting import identities
from app.web.dependencies import Db

router = APIRouter(tags=["participants"])


class EarlierVisit(BaseModel):
    named: bool = Field(description="The link named the person, and not only their browser")
    begun: bool
    ended: bool


@router.get("/api/play/{token}/visit")
def earlier_visit(database: Db, schedule: TokenSchedule) -> EarlierVisit:
    own = schedule.assignment_id
    active = (assignments.c.id == own) & (assignments.c.status == Status.ACTIVE)
    facts = select(
        exists().where(identities.c.assignment_id == own).label("named"),
        exists().where(screen_replies.c.assignment_id == own).label("begun"),
        (~exists().where(active)).label("ended"),
    )
    with database.read() as connection:
        return EarlierVisit(**connection.execute(facts).one()._asdict())
