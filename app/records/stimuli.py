"""Reads stored stimuli and their photographs."""

from PIL import Image
from sqlalchemy import ColumnElement, Connection, select

from app.records.tables.stimuli import picture_files, pictures, stimuli, stimulus_sets
from app.tasks.stimulus import Stimulus
from flaplab.errors import NotFoundError
from flaplab.geometry import Box
from flaplab.pictures import open_photograph


def set_names(connection: Connection) -> list[str]:
    name = stimulus_sets.c.name
    return list(connection.scalars(select(name).where(name.is_not(None)).order_by(name)))


def find_set(connection: Connection, name: str) -> int:
    set_id = connection.scalar(select(stimulus_sets.c.id).where(stimulus_sets.c.name == name))
    if set_id is None:
        known = ", ".join(set_names(connection)) or "none yet"
        raise NotFoundError(f"There is no stimulus set named {name!r}. Sets: {known}.")
    return set_id


def lock_set(connection: Connection, name: str) -> int:
    """Until the transaction ends, nobody else edits or deletes it."""
    connection.execute(select(stimulus_sets.c.id).filter_by(name=name).with_for_update())
    return find_set(connection, name)


def read_stimuli(connection: Connection, *conditions: ColumnElement[bool]) -> list[Stimulus]:
    rows = connection.execute(
        select(stimuli, pictures).join(pictures).where(*conditions).order_by(stimuli.c.id)
    )
    return [
        Stimulus(
            id=row.id,
            name=row.name,
            picture=row.picture,
            size=(row.width, row.height),
            phash=row.phash,
            file_name=row.file_name,
            coco_id=row.coco_id,
            category=row.category,
            box=None
            if row.box_x is None
            else Box(row.box_x, row.box_y, row.box_width, row.box_height),
            others=row.others,
            credit=row.credit,
            dropped=row.dropped,
            attributes=row.attributes,
        )
        for row in rows
    ]


def find_stimulus(connection: Connection, set_name: str, name: str) -> Stimulus:
    in_set = stimuli.c.set_id == find_set(connection, set_name)
    for found in read_stimuli(connection, in_set, stimuli.c.name == name):
        return found
    raise NotFoundError(f"The set {set_name!r} has no stimulus named {name!r}.")


def stimuli_of_set(connection: Connection, name: str) -> list[Stimulus]:
    """Those that have not been dropped."""
    set_id = find_set(connection, name)
    return read_stimuli(connection, stimuli.c.set_id == set_id, ~stimuli.c.dropped)


def picture_content(connection: Connection, picture: str) -> bytes:
    content = select(picture_files.c.content).where(picture_files.c.sha256 == picture)
    return connection.execute(content).scalar_one()


def load_photograph(connection: Connection, picture: str) -> Image.Image:
    return open_photograph(picture_content(connection, picture))
