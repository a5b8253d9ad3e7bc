"""Warnings that recruited people cannot enter or be paid, shown beside a study's state."""

from sqlalchemy import Connection

from app.records.studies import Study
from app.records.tables.studies import State
from app.recruiting.prolific.listing import find_listing
from app.recruiting.recruiters.prolific import Prolific
from app.recruiting.registry import RECRUITERS
from app.recruiting.setups import is_set_up


def recruiting_notes(connection: Connection, study: Study) -> list[str]:
    design, notes = study.design, []
    recruiter, listing = RECRUITERS[design.recruiting.recruiter], find_listing(connection, study.id)
    lets_them_in = study.state == State.LIVE and recruiter.name == Prolific.name
    if listing and listing.status == "ACTIVE" and not lets_them_in:
        notes.append(
            "Prolific is still sending people, who cannot take part or get its code. "
            "Pause the study on Prolific."
        )
    if listing and listing.status == "PAUSED" and lets_them_in:
        notes.append(
            "The study is paused on Prolific, so nobody new comes. Prolific pauses a full study "
            "by itself when a submission is returned or rejected. Resume or stop it under "
            "Recruiting."
        )
    if recruiter.without_setup and not is_set_up(connection, study.id, recruiter.name):
        notes.append(recruiter.without_setup)
    if (design.linked or design.names_from) and not recruiter.ids_span_studies:
        notes.append(
            "This recruiter's ids differ in every study, so people who took part in the linked "
            "studies cannot be recognised. Keep them out when you recruit."
        )
    return notes
