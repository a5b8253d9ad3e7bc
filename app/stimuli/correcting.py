"""Corrects a stimulus's box or label, without changing what any study has frozen."""

from collections import Counter

from sqlalchemy import Connection, insert, select, update

from app.accounts.audit import COMMAND_LINE, audit
from app.database.connection import Database
from app.records.stimuli import find_stimulus, lock_set, read_stimuli
from app.records.tables.stimuli import stimuli
from app.stimuli.browsing import category_counts
from app.stimuli.editing import category_of, next_number
from app.stimuli.storage import box_columns
from app.stimuli.usage import studies_using
from app.tasks.stimulus import Stimulus
from flaplab.annotations.boxes import checked_box, clipped
from flaplab.errors import InputError, UnusableError
from flaplab.geometry import Box


def correct_stimulus(
    database: Database,
    *,
    set_name: str,
    name: str,
    label: str | None = None,
    box: Box | None = None,
    actor: str = COMMAND_LINE,
) -> Stimulus:
    """If a study uses the set, the stimulus is dropped, and a corrected copy is returned."""
    with database.write() as connection:
        set_id = lock_set(connection, set_name)
        old = find_stimulus(connection, set_name, name)
        if old.category is None or old.box is None:
            raise InputError("A whole scene has no box or label to correct.")
        try:
            known = category_counts(connection, set_id)
            category = old.category if label in (None, old.category) else category_of(label, known)
            box = old.box if box is None else clipped(checked_box(box), old.size)
        except UnusableError as reason:
            raise InputError(f"Cannot correct stimulus {name}: the {reason}.") from reason
        if (category, box) == (old.category, old.box):
            return old
        corrected, own = {"category": category, **box_columns(box)}, stimuli.c.id == old.id
        action = f"corrected stimulus {name} of {set_name!r}"
        if studies_using(connection, set_name):
            name = str(next_number(connection, set_id))
            row = connection.execute(select(stimuli).where(own)).one()._asdict()
            del row["id"]
            connection.execute(insert(stimuli).values(row | corrected | {"name": name}))
            connection.execute(update(stimuli).where(own).values(dropped=True))
            action += f", as stimulus {name}"
        else:
            connection.execute(update(stimuli).where(own).values(corrected))
            _recount_neighbours(connection, set_id, old, category)
        audit(connection, actor, action)
        return find_stimulus(connection, set_name, name)


def _recount_neighbours(connection: Connection, set_id: int, old: Stimulus, category: str) -> None:
    """The photograph's other stimuli count this one among their other objects."""
    beside = stimuli.c.set_id == set_id, stimuli.c.picture == old.picture, stimuli.c.id != old.id
    for neighbour in read_stimuli(connection, *beside):
        if old.category in neighbour.others:
            others = Counter(neighbour.others) - Counter([old.category]) + Counter([category])
            connection.execute(update(stimuli).filter_by(id=neighbour.id).values(others=others))
