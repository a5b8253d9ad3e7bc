"""Sends an approval that a person has confirmed."""

from sqlalchemy import Row, select, update

from app.database.connection import Database
from app.records.tables.participation import assignments
from app.records.tables.recruiting import PayStatus, identities, payments, submissions
from app.recruiting.clients.prolific import ProlificClient
from app.recruiting.clients.transport import RecruiterError
from app.recruiting.dues import PAID_ON_PROLIFIC
from app.recruiting.ledger import ERASED, Outcome, of_assignment
from app.recruiting.recruiters.prolific import GIVEN_UP

NOT_YET = Outcome(PayStatus.QUEUED, "Waiting for the participant to submit on Prolific")
COSTS_MORE = Outcome(PayStatus.FAILED, "Its place was given up meanwhile, so approving costs more")


def send_approval(database: Database, payment: Row) -> Outcome:
    with database.read() as connection:
        found = connection.execute(
            select(identities.c.assignment_id, submissions.c.submission_id)
            .select_from(assignments.join(identities).outerjoin(submissions))
            .where(of_assignment(), payments.c.id == payment.id)
        ).first()
    if found is None:
        return ERASED
    if found.submission_id is None:
        return NOT_YET
    client, status = ProlificClient(database.settings), None
    try:
        # Reading first means that an approval whose reply was lost is not sent again.
        status = client.submission(found.submission_id).status
        if status == "AWAITING REVIEW" or (status in GIVEN_UP and payment.extra_place):
            client.approve(found.submission_id)
            status = "APPROVED"
    except RecruiterError as error:
        if not (error.is_refusal and status in GIVEN_UP):
            raise
    with database.write() as connection:
        own = update(submissions).filter_by(assignment_id=found.assignment_id)
        connection.execute(own.values(status=status))
    if status in PAID_ON_PROLIFIC:
        return Outcome(PayStatus.PAID)
    if status in GIVEN_UP and not payment.extra_place:
        return COSTS_MORE
    if status in (*GIVEN_UP, "REJECTED"):
        return Outcome(PayStatus.FAILED, "Prolific would not approve it")
    return NOT_YET
