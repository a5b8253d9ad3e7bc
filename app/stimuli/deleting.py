"""Deletes a set that no study uses."""

from sqlalchemy import ColumnElement, update

from app.accounts.audit import COMMAND_LINE, audit
from app.database.connection import Database
from app.records.stimuli import lock_set
from app.records.tables.stimuli import stimulus_sets
from app.stimuli.storage import discard_set
from app.stimuli.usage import studies_using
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
