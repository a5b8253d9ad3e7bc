"""The payments with their recruiter ids, for whoever pays by hand or keeps the books."""

from pydantic import BaseModel, Field

from app.accounts.audit import audit
from app.database.connection import Database
from app.records.studies import Study
from app.records.tables.recruiting import Kind, PayStatus
from app.recruiting.dues import PayRoute, read_dues
from flaplab.tabular import Sheet


class Payment(BaseModel):
    assignment: int
    recruiter: str
    external_id: str | None
    completion_code: str
    submission_status: str | None
    kind: Kind
    cents: int
    route: PayRoute | None
    standing: PayStatus
    note: str
    instalment: int = Field(description="0, or the number of a top-up")


def read_payments(database: Database, study: Study, *, actor: str) -> list[Payment]:
    with database.write() as connection:
        audit(connection, actor, "read the payments, with recruiter ids", study_id=study.id)
    return [Payment(**due._asdict()) for due in read_dues(database, study)]


def as_sheet(payments: list[Payment]) -> Sheet:
    header = ["amount" if name == "cents" else name for name in Payment.model_fields]
    rows = (each.model_dump(mode="json") | {"cents": each.cents / 100} for each in payments)
    return header, (list(row.values()) for row in rows)
