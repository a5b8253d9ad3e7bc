"""A summary of a study's recruiting, with no recruiter id or token in it."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.database.connection import Database
from app.records.studies import Study, link_paths
from app.records.tables.participation import Status, assignments
from app.records.tables.recruiting import PayStatus
from app.records.tables.studies import Mode
from app.recruiting.dues import OPEN, Due, PayRoute
from app.recruiting.notes import recruiting_notes
from app.recruiting.prolific.bonuses import UnknownBatch, unknown_batches
from app.recruiting.prolific.listing import find_listing
from app.recruiting.promises import HigherPay, higher_pay
from app.recruiting.recruiters.prolific import completion_codes
from app.recruiting.recruiters.single_use import count_invitations
from app.recruiting.registry import RECRUITERS
from app.recruiting.setups import is_set_up


class Listing(BaseModel):
    prolific_id: str
    status: str
    reward_cents: int
    places: int
    strangers: int = Field(description="Submissions that await review and did not finish here")
    synced_at: datetime | None


class Tally(BaseModel):
    payments: int
    cents: int


class Overview(BaseModel):
    recruiter: str
    link: str = Field(description="To give to the recruiter")
    finished: int
    excluded: int = Field(description="Of those who finished")
    single_use_links: int
    is_set_up: bool = Field(description="Whether SONA's or Connect's completion has been pasted")
    has_prolific_token: bool
    prolific_codes: dict[Status, str]
    prolific: Listing | None
    owed: dict[PayRoute, Tally]
    held_up: Tally = Field(description="Owed too, but with no way to send it just now")
    under_way: Tally
    in_doubt: Tally = Field(description="The batches in `unknown`")
    paid: Tally
    unknown: list[UnknownBatch]
    higher_pay: list[HigherPay]
    notes: list[str]


def live_link(database: Database, study: Study, address: str) -> str:
    with database.read() as connection:
        return address + link_paths(connection, study.id)[Mode.LIVE]


def read_overview(database: Database, study: Study, dues: list[Due], *, link: str) -> Overview:
    recruiter, codes = RECRUITERS[study.design.recruiting.recruiter], {}
    if recruiter.name == "prolific":
        with database.write() as connection:  # the first use draws their key
            codes = completion_codes(connection, study.id)
    finishers = select(func.count(), func.count().filter(assignments.c.excluded)).filter_by(
        study_id=study.id, mode=Mode.LIVE, status=Status.COMPLETED
    )
    under_way = (PayStatus.QUEUED, PayStatus.SENDING)
    with database.read() as connection:
        finished, excluded = connection.execute(finishers).one()
        listing = find_listing(connection, study.id)
        return Overview(
            recruiter=recruiter.name,
            link=link + recruiter.query,
            finished=finished,
            excluded=excluded,
            single_use_links=count_invitations(connection, study),
            is_set_up=is_set_up(connection, study.id, recruiter.name),
            has_prolific_token=database.settings.prolific_token is not None,
            prolific_codes=codes,
            prolific=Listing(**listing._asdict()) if listing else None,
            owed={
                route: _tally([due for due in dues if due.is_payable and due.route == route])
                for route in PayRoute
            },
            held_up=_tally([due for due in dues if due.standing in OPEN and due.route is None]),
            in_doubt=_tally([due for due in dues if due.standing == PayStatus.UNKNOWN]),
            under_way=_tally([due for due in dues if due.standing in under_way]),
            paid=_tally([due for due in dues if due.standing == PayStatus.PAID]),
            unknown=unknown_batches(connection, study.id),
            higher_pay=higher_pay(connection, study),
            notes=recruiting_notes(connection, study),
        )


def _tally(dues: list[Due]) -> Tally:
    return Tally(payments=len(dues), cents=sum(due.cents for due in dues))
