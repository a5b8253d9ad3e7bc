"""The pay that people started under, which they keep unless staff call it a mistake."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from app.database.connection import put
from app.design.recruiting import Recruiting
from app.records.studies import Study, read_versions
from app.records.tables.participation import assignments
from app.records.tables.recruiting import corrections
from app.records.tables.studies import Mode, versions
from app.recruiting.money import to_cents
from flaplab.errors import ConflictError


class Pay(NamedTuple):
    """In cents."""

    reward: int
    bonus: int
    bonus_per_correct: int

    @classmethod
    def under(cls, terms: Recruiting) -> "Pay":
        return cls(*(to_cents(getattr(terms, name)) for name in cls._fields))


class Promise(NamedTuple):
    version: int  # its number
    recruiter: str
    pay: Pay


class HigherPay(BaseModel):
    """Earlier amounts, in cents, of which at least one is above the present one."""

    versions: list[int]
    people: int = Field(description="Who started under them")
    reward: int
    bonus: int
    bonus_per_correct: int


def read_promises(connection: Connection, study: Study) -> dict[int, Promise]:
    """By the version's id."""
    own = versions.c.study_id == study.id
    every = {version.id: version for version in read_versions(connection, own)}
    corrected = select(corrections).where(corrections.c.version_id.in_(every))
    instead: dict[int, int] = dict(connection.execute(corrected).all())
    return {
        id_: Promise(
            version.number,
            version.design.recruiting.recruiter,
            Pay.under(every[instead.get(id_, id_)].design.recruiting),
        )
        for id_, version in every.items()
    }


def higher_pay(connection: Connection, study: Study) -> list[HigherPay]:
    promises, present = read_promises(connection, study), Pay.under(study.design.recruiting)
    started = (
        select(assignments.c.version_id, func.count())
        .filter_by(study_id=study.id, mode=Mode.LIVE)
        .group_by(assignments.c.version_id)
        .order_by(assignments.c.version_id)
    )
    people: dict[Pay, dict[int, int]] = defaultdict(dict)
    for version_id, count in connection.execute(started):
        promise = promises[version_id]
        if any(then > now for then, now in zip(promise.pay, present, strict=True)):
            people[promise.pay][promise.version] = count
    return [
        HigherPay(versions=list(counts), people=sum(counts.values()), **pay._asdict())
        for pay, counts in people.items()
    ]


def correct_pay(connection: Connection, study: Study, numbers: Sequence[int]) -> None:
    """Those who started under these versions count as having started under the present pay."""
    higher = {number for each in higher_pay(connection, study) for number in each.versions}
    if others := set(numbers) - higher:
        raise ConflictError(
            f"Nobody has higher pay from version {min(others)}. Save the right amounts first."
        )
    for id_, promise in read_promises(connection, study).items():
        if promise.version in numbers:
            put(connection, corrections, version_id=id_, corrected_to=study.version.id)
