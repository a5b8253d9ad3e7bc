"""Stored stimuli as the scenes that expectation models take."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import PureWindowsPath

from sqlalchemy import Connection, select

from app.database.connection import Database
from app.records.stimuli import find_set, picture_content, read_stimuli
from app.records.studies import plan_stimuli
from app.records.tables.stimuli import stimuli, stimulus_sets
from app.tasks.stimulus import Stimulus
from flaplab.expectations.scenes import ScenePicture


def plan_scenes(database: Database, connection: Connection, plan_id: int) -> list[ScenePicture]:
    """Named as in ratings.csv."""
    shown = list(plan_stimuli(connection, plan_id).values())
    set_id = connection.execute(select(stimuli.c.set_id).filter_by(id=shown[0].id)).scalar_one()
    annotated = _is_annotated(connection, set_id)
    return [_scene(database, each.name, [each], annotated) for each in shown]


def set_scenes(
    database: Database, connection: Connection, name: str, *, dropped_too: bool = False
) -> list[ScenePicture]:
    """Each photograph once, named after its file."""
    set_id = find_set(connection, name)
    annotated = _is_annotated(connection, set_id)
    photographs = defaultdict(list)
    for stimulus in read_stimuli(connection, stimuli.c.set_id == set_id):
        photographs[stimulus.picture].append(stimulus)
    scenes, taken = [], set()
    for own in photographs.values():
        file_name = PureWindowsPath(own[0].file_name).name  # overlays are saved under it
        unique = f"{own[0].id}-{file_name}" if file_name.casefold() in taken else file_name
        taken.add(unique.casefold())
        if dropped_too or not all(each.dropped for each in own):
            scenes.append(_scene(database, unique, own, annotated))
    return scenes


def _is_annotated(connection: Connection, set_id: int) -> bool:
    """Scenes from a bare folder list no objects, which does not mean that they have none."""
    origin = connection.execute(select(stimulus_sets.c.origin).filter_by(id=set_id)).scalar_one()
    return origin.get("absence_checked", True)


def _scene(database: Database, name: str, own: Sequence[Stimulus], annotated: bool) -> ScenePicture:
    """`own` are the stimuli of one photograph."""
    objects = {found for each in own for found in (*each.others, each.category) if found}
    boxes = defaultdict(list)
    for each in own:
        if each.category and each.box:
            boxes[each.category].append(each.box)
    # A sampled set has only some of the boxes, and covering those would not hide the object.
    partly = {
        each.category
        for each in own
        if each.category and each.others.get(each.category, 0) >= len(boxes[each.category])
    }
    return ScenePicture(
        name,
        partial(_content, database, own[0].picture),
        objects=objects if annotated else None,
        boxes={category: found for category, found in boxes.items() if category not in partly},
        file_name=own[0].file_name,
    )


def _content(database: Database, picture: str) -> bytes:
    with database.read() as connection:
        return picture_content(connection, picture)
