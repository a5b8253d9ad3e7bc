"""Creates and edits studies, and moves them from draft to closed.

`by` is the member of staff who asks, and None the command line, which may do anything.
"""

import secrets

from sqlalchemy import Connection, bindparam, exists, insert, select, update

from app.accounts.audit import COMMAND_LINE, audit
from app.accounts.credentials import User
from app.accounts.tables import Role, members
from app.database.connection import Database, upsert
from app.participation.tables import assignments
from app.scoring.storing import store_scores
from app.studies.changes import changes_between
from app.studies.design import Design, parse_design
from app.studies.freezing import Materials, deciding_fields, freeze
from app.studies.linking import check_links
from app.studies.records import Study, find_study
from app.studies.tables import Mode, State, links, studies, versions
from flaplab.errors import ConflictError, InputError

NEXT_STATES = {
    State.DRAFT: {State.LIVE},  # only launching takes the set and the weights anew
    State.LIVE: {State.PAUSED, State.CLOSED},
    State.PAUSED: {State.LIVE, State.CLOSED},
    State.CLOSED: {State.LIVE},
}
DEEDS = {State.LIVE: "launched", State.PAUSED: "paused", State.CLOSED: "closed"}
_LOCK = select(studies.c.id).where(studies.c.id == bindparam("id")).with_for_update(key_share=True)


class NewPlanError(ConflictError):
    """The edit is valid, but would set the results so far apart from those to come."""


def create_study(
    database: Database, design: Design, *, state: State = State.DRAFT, by: User | None = None
) -> Study:
    materials = Materials(database, design)
    with database.write() as connection:
        study_id = connection.scalar(
            upsert(connection, studies)
            .values(name=design.name, state=state)
            .on_conflict_do_nothing()
            .returning(studies.c.id)
        )
        if study_id is None:
            raise ConflictError(f"name: there is already a study named {design.name!r}")
        connection.execute(
            insert(links),
            [{"key": secrets.token_hex(10), "study_id": study_id, "mode": mode} for mode in Mode],
        )
        if by:
            connection.execute(
                insert(members).values(study_id=study_id, user_id=by.id, role=Role.EXPERIMENTER)
            )
        check_links(connection, design, by=by)
        freeze(connection, study_id, design, materials)
        deed = "created and launched" if state == State.LIVE else "created"
        _audit(connection, by, study_id, f"{deed} the study")
        return find_study(connection, design.name)


def edit_study(
    database: Database,
    name: str,
    design: Design,
    *,
    by: User | None = None,
    based_on: int | None = None,
    new_plan: bool = True,
    retake_set: bool = False,
) -> Study:
    """People who have started keep the version that they started on.

    Without `new_plan`, an edit that would start one after people have come is refused. A launched
    study keeps its stimuli through edits, unless it is told to `retake_set` or starts a new plan.
    """
    materials = Materials(database, design)
    with database.write() as connection:
        study = _lock(connection, name)
        if based_on not in (None, study.version.number):
            raise ConflictError(
                f"Somebody has saved version {study.version.number} since you opened version "
                f"{based_on}. Open the design again to see it."
            )
        if design.name != name:
            raise InputError(f"name: a study keeps its name, {name!r}. Clone it for another.")
        if design.task != study.design.task and study.state != State.DRAFT:
            raise InputError("task: a launched study keeps its task. Clone it for another.")
        check_links(connection, design, by=by, before=study.design)
        freeze(
            connection,
            study.id,
            design,
            materials,
            keep_stimuli=study.state != State.DRAFT and not retake_set,
        )
        edited = find_study(connection, name)
        if edited.version.plan_id != study.version.plan_id and not new_plan:
            _refuse_new_plan(connection, study, edited)
        if edited.version.id != study.version.id:
            changed = [change.field for change in changes_between(study.version, edited.version)]
            deed = f"saved version {edited.version.number}: {', '.join(changed) or 'stimuli'}"
            _audit(connection, by, study.id, deed)
        return edited


def _refuse_new_plan(connection: Connection, study: Study, edited: Study) -> None:
    """Unless nobody could tell: a draft that nobody has piloted."""
    in_plan = select(versions.c.id).filter_by(plan_id=study.version.plan_id)
    piloted = exists().where(
        assignments.c.version_id.in_(in_plan), assignments.c.mode == Mode.PILOT
    )
    if study.state == State.DRAFT and not connection.scalar(select(piloted)):
        return
    before, after = deciding_fields(study.design), deciding_fields(edited.design)
    causes = [field for field in after if before.get(field) != after[field]] or ["the stimuli"]
    raise NewPlanError(
        f"This edit starts a new plan, because it changes {' and '.join(causes)}. The count "
        f"towards {edited.design.participants:,} participants starts again, and answers so far "
        "stay with the old plan: they are kept, but never pooled with the new ones."
    )


def set_state(database: Database, name: str, state: State, *, by: User | None = None) -> Study:
    """Pausing and closing stop new arrivals; people who have started can finish."""
    with database.read() as connection:
        before = find_study(connection, name)
    materials = Materials(database, before.design) if before.state == State.DRAFT else None
    with database.write() as connection:
        study = _lock(connection, name)
        if state == study.state:
            return study
        if state not in NEXT_STATES[study.state]:
            raise ConflictError(f"A {study.state} study cannot become {state}")
        if materials and (study.state, state) == (State.DRAFT, State.LIVE):
            # Stimuli may have been dropped, or models retrained, since the draft was saved.
            freeze(connection, study.id, study.design, materials)
        connection.execute(update(studies).where(studies.c.id == study.id).values(state=state))
        _audit(connection, by, study.id, f"{DEEDS[state]} the study")
        study = find_study(connection, name)
    if state == State.CLOSED:
        store_scores(database, study=name)  # from here on it keeps its names
    return study


def clone_study(database: Database, study: Study, *, name: str, by: User | None = None) -> Study:
    """A draft with the same design and a seed of its own."""
    design = parse_design(study.design.as_dict() | {"name": name, "seed": None})
    return create_study(database, design, by=by)


def lock_study(connection: Connection, study_id: int) -> bool:
    """Until the transaction ends, nobody else edits the study or takes one of its places.

    False if it has been deleted.
    """
    return connection.scalar(_LOCK, {"id": study_id}) is not None


def _lock(connection: Connection, name: str) -> Study:
    lock_study(connection, find_study(connection, name).id)
    return find_study(connection, name)


def _audit(connection: Connection, by: User | None, study_id: int, action: str) -> None:
    audit(connection, by.name if by else COMMAND_LINE, action, study_id=study_id)
