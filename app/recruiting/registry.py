"""The two moments at which participation asks the recruiter: arriving and leaving."""

from collections.abc import Mapping

from sqlalchemy import Connection, Row, select

from app.database.connection import Database
from app.design.study import Design
from app.records.studies import Study
from app.records.tables.recruiting import identities
from app.records.tables.studies import Mode
from app.recruiting.interface import Arrival, HandBack, Recruiter
from app.recruiting.recruiters.connect import Connect
from app.recruiting.recruiters.link import PlainLink
from app.recruiting.recruiters.mturk import MTurk
from app.recruiting.recruiters.prolific import Prolific
from app.recruiting.recruiters.single_use import SingleUseLinks
from app.recruiting.recruiters.sona import Sona

RECRUITERS: dict[str, Recruiter] = {
    each.name: each
    for each in (PlainLink(), SingleUseLinks(), Prolific(), Sona(), Connect(), MTurk())
}


def identify(
    database: Database, study: Study, mode: Mode, parameters: Mapping[str, str]
) -> Arrival:
    """Who the link's parameters say has come. Raises `InputError` to turn them away."""
    tidy = {name.lower(): value.strip() for name, value in parameters.items()}
    return _recruiter(study.design, mode).identify(database, study, tidy)


def hand_back(connection: Connection, design: Design, assignment: Row) -> HandBack:
    """For a row of `assignments` that has ended."""
    details = connection.scalar(select(identities.c.details).filter_by(assignment_id=assignment.id))
    back = _recruiter(design, assignment.mode).hand_back(connection, assignment, details or {})
    worded = {"message": back.message and design.say(back.message), "label": design.say(back.label)}
    return back.model_copy(update=worded)


def _recruiter(design: Design, mode: Mode) -> Recruiter:
    """Pilots, previews and simulations never meet a recruiter."""
    return RECRUITERS[design.recruiting.recruiter if mode == Mode.LIVE else PlainLink.name]
