"""Deletes a set, unless a study depends on it."""

from sqlalchemy import ColumnElement, Connection, select, update

from app.accounts.audit import COMMAND_LINE, audit
from app.database.connection import Database
from app.records.stimuli import lock_set
from app.records.tables.expectations import expectation_runs
from app.records.tables.stimuli import stimulus_sets
from app.records.tables.studies import plans, studies, versions
from app.stimuli.storage import discard_set
from flaplab.errors import ConflictError


def delete_set(
    database: Database, *visible: ColumnElement[bool], name: str, actor: str = COMMAND_LINE
) -> None:
    """With the photographs that no other set has. A refusal names only `visible` studies."""
    with database.write() as connection:
        set_id = lock_set(connection, name)
        if studies_using(connection, name):
            named = ", ".join(studies_using(connection, name, *visible)) or "a colleague's"
            raise ConflictError(f"The set {name!r} stays, since a study uses it: {named}.")
        # Removing its name hides the set at once. Its rows are then deleted in batches.
        connection.execute(update(stimulus_sets).filter_by(id=set_id).values(name=None))
        audit(connection, actor, f"deleted the stimulus set {name!r}")
    discard_set(database, set_id)


def studies_using(
    connection: Connection, set_name: str, *conditions: ColumnElement[bool]
) -> list[str]:
    """By any version, a draft's too, or by a run of an expectation model."""
    names = select(studies.c.name).select_from(studies).where(*conditions)
    designs = connection.execute(names.add_columns(versions.c.design).join(versions))
    by_design = {
        name
        for name, design in designs
        if set_name in (design["stimuli"], design.get("practice", {}).get("stimuli"))
    }
    by_run = names.join(plans).join(expectation_runs).filter_by(stimuli=set_name)
    return sorted(by_design.union(connection.scalars(by_run)))
