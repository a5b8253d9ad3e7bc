"""Gives somebody who opens a study's link their one assignment."""

import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from app.database.bulk import insert_rows
from app.database.connection import Database
from app.database.schema import now
from app.languages.words import phrase
from app.participation.addresses import Addresses
from app.participation.holding import first_hold
from app.participation.links import UNKNOWN_LINK
from app.participation.practice import practice_cells
from app.participation.screens.sequence import first_locked_position, screens_of
from app.records.keys import digest, installation_key
from app.records.places import FullError, deal_missing, take_place
from app.records.studies import Study, lock_study, read_versions
from app.records.tables.participation import Status, assignments, trials
from app.records.tables.recruiting import identities
from app.records.tables.stimuli import stimuli
from app.records.tables.studies import Mode, State, versions
from app.recruiting.interface import Arrival
from app.tasks.interface import Task
from flaplab.allocation import trial_order
from flaplab.errors import ConflictError, InputError, NotFoundError

# No characters that are misread as others.
CODE_CHARACTERS = "ACDEFHJKLMNPRTUVWXY34679"

NOT_OPEN = {
    State.DRAFT: phrase("not_started"),
    State.PAUSED: phrase("paused"),
    State.CLOSED: phrase("closed"),
}

_EARLIER = select(*assignments.c["id", "study_id", "version_id", "mode", "owner", "token"]).where(
    assignments.c.person == bindparam("person")
)
_ASSIGN = insert(assignments).returning(assignments.c.id, assignments.c.token)
_IDENTIFY = insert(identities)


@dataclass(frozen=True)
class Visitor:
    study: Study
    mode: Mode
    arrival: Arrival
    secret: str  # drawn and kept by their browser
    network: str = ""

    @property
    def is_shut_out(self) -> bool:
        """Unless they have come before."""
        if self.mode == Mode.LIVE:
            return self.study.state != State.LIVE
        return self.mode == Mode.PILOT and self.study.state == State.CLOSED


def admit_all(
    database: Database, visitors: Sequence[Visitor], addresses: Addresses | None = None
) -> list[str | Exception]:
    """Each visitor's token, or why they are turned away."""
    outcomes: list[str | Exception] = []
    key = _pseudonym_key(database)
    for visitor in {(each.study.version.id, each.mode): each for each in visitors}.values():
        if not visitor.is_shut_out:
            deal_missing(database, visitor.study.version, visitor.mode)
    with database.write() as connection:
        study_ids = sorted({visitor.study.id for visitor in visitors})
        deleted = {study_id for study_id in study_ids if not lock_study(connection, study_id)}
        for visitor in visitors:
            try:
                if visitor.study.id in deleted:
                    raise NotFoundError(UNKNOWN_LINK)
                outcomes.append(_admit(connection, visitor, _pseudonym(key, visitor), addresses))
            except InputError as refusal:
                outcomes.append(refusal)
    return outcomes


@lru_cache(1)
def _pseudonym_key(database: Database) -> bytes:
    with database.write() as connection:
        return installation_key(connection, "pseudonyms")


def _pseudonym(key: bytes, visitor: Visitor) -> str:
    if visitor.mode == Mode.PREVIEW:
        return secrets.token_hex(12)  # every preview starts afresh
    return visitor.arrival.pseudonym(key, visitor.secret)


def _admit(
    connection: Connection, visitor: Visitor, person: str, addresses: Addresses | None
) -> str:
    study, mode = visitor.study, visitor.mode
    earlier = connection.execute(_EARLIER, {"person": person}).all()
    for row in earlier:
        if (row.study_id, row.mode) == (study.id, mode):
            return _resume(connection, visitor, row)
    if visitor.is_shut_out:
        raise ConflictError(NOT_OPEN[study.state])
    seen = _seen_photographs(connection, study, {row.id: row.version_id for row in earlier})
    assign = partial(_assign, connection, visitor, person, seen)
    if addresses is None:
        return assign().token
    addresses.check(connection, visitor.network)
    try:
        assignment = assign()
    except FullError:
        if not addresses.make_room(connection, visitor.network):
            raise
        assignment = assign()
    addresses.add(visitor.network, assignment.id)
    return assignment.token


def _resume(connection: Connection, visitor: Visitor, assignment: Row) -> str:
    arrival, same_browser = visitor.arrival, assignment.owner == digest(visitor.secret)
    if not (arrival.resumable or same_browser):
        raise ConflictError(phrase("use_first_browser"))
    if arrival.renews_details and same_browser:
        own = update(identities).filter_by(assignment_id=assignment.id)
        connection.execute(own.values(details=arrival.details))
    return assignment.token


def _seen_photographs(connection: Connection, study: Study, earlier: dict[int, int]) -> set[str]:
    """What the person was given in this study's pilot and in linked studies."""
    design = study.design
    related = []
    for assignment_id, version_id in earlier.items():
        other = read_versions(connection, versions.c.id == version_id)[0].design
        named_them = _gives_away(other.task_type, design.task_type)
        if named_them and other.stimuli == design.stimuli:
            raise ConflictError(phrase("seen_objects"))
        if (
            other.name in (design.name, design.names_from, *design.linked)
            or design.name in (other.names_from, *other.linked)
            or named_them
        ):
            related.append(assignment_id)
    if not related:
        return set()
    shown = select(stimuli.c.picture).join(trials).where(trials.c.assignment_id.in_(related))
    return set(connection.scalars(shown))


def _gives_away(earlier: Task, later: Task) -> bool:
    """Whether one task shows more of the objects than those who guess in another may know."""
    seen = not earlier.asks_for_guess or (earlier.shows_target and later.hides_target)
    return later.asks_for_guess and seen


def _assign(connection: Connection, visitor: Visitor, person: str, seen: set[str]) -> Row:
    version, arrival = visitor.study.version, visitor.arrival
    design = version.design
    place_id, place = take_place(
        connection, version, visitor.mode, seen=seen, overbook=arrival.overbook
    )
    # Derived from the design's seed, so that a study's trial orders can be reproduced.
    seed = random.Random(f"{design.seed} {place}").getrandbits(31)
    practice = practice_cells(connection, version, place, seen, seed)
    cells = practice + trial_order(place, seed)
    assignment = connection.execute(
        _ASSIGN,
        {
            "token": secrets.token_urlsafe(24),
            "study_id": version.study_id,
            "version_id": version.id,
            "mode": visitor.mode,
            "person": person,
            "owner": digest(visitor.secret),
            "place_id": place_id,
            "seed": seed,
            "status": Status.ACTIVE,
            "unlocked": first_locked_position(screens_of(design, len(practice), seed), len(cells)),
            "completion_code": "".join(secrets.choice(CODE_CHARACTERS) for _ in range(8)),
            "expires_at": now() + first_hold(design),
        },
    ).one()
    insert_rows(
        connection,
        trials,
        [
            {
                "assignment_id": assignment.id,
                "position": position,
                "stimulus_id": cell.stimulus,
                "condition": cell.condition,
                "practice": position < len(practice),
            }
            for position, cell in enumerate(cells)
        ],
    )
    if arrival.external_id:
        connection.execute(
            _IDENTIFY,
            {
                "assignment_id": assignment.id,
                "recruiter": arrival.recruiter,
                "external_id": arrival.external_id,
                "details": arrival.details,
            },
        )
    return assignment
