"""Chooses a participant's practice trials."""

import random
from collections.abc import Collection

from sqlalchemy import Connection

from app.design.conditions import agree
from app.records.studies import Version, stimuli_by_id
from app.tasks.factors import Condition
from flaplab.allocation import Cell, Place


def practice_cells(
    connection: Connection, version: Version, place: Place, seen: Collection[str], seed: int
) -> list[Cell]:
    """At the levels of `between` factors that the place has, from the most clicks or time down."""
    design, ids = version.design, version.practice_ids
    if not ids:
        return []
    conditions = design.as_met(design.condition(cell.condition) for cell in place).conditions
    if seen or design.between:
        found = stimuli_by_id(connection, [*ids, place[0].stimulus])
        between = [each.name for each in design.all_factors([]) if each.between]
        own = {
            name: found[place[0].stimulus].attributes.get(name)
            for name in between
            if name in design.attributes.factors
        }
        ids = [
            id_
            for id_ in ids
            if found[id_].picture not in seen and agree(own, found[id_].attributes)
        ]
    by_level: dict[object, list[Condition]] = {}
    for each in conditions:
        by_level.setdefault(each.levels.get(design.task_type.condition_column or ""), []).append(
            each
        )
    easiest_first, rng = list(reversed(by_level.values())), random.Random(seed)
    return [
        Cell(id_, rng.choice(easiest_first[index % len(easiest_first)]).id)
        for index, id_ in enumerate(ids[: design.practice.trials])
    ]
