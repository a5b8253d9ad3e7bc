"""Hands out a plan's places. The caller holds the study's lock."""

from collections.abc import Collection
from itertools import starmap

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    exists,
    func,
    insert,
    literal,
    select,
    tuple_,
    update,
)

from app.languages.words import phrase
from app.records.dealing import deal, kinds_of
from app.records.studies import Version, plan_stimuli
from app.records.tables.participation import (
    Status,
    assignments,
    current_status,
    places,
    was_imported,
)
from app.records.tables.studies import Mode, versions
from flaplab.allocation import Cell, Place, trade_away
from flaplab.errors import ConflictError

TRADING_PARTNERS = 200
TRADING_TRIES = 10

_WANTED = select(places.c.id, places.c.cells).where(
    places.c.plan_id == bindparam("plan_id"),
    places.c.mode == bindparam("mode"),
    places.c.number < bindparam("count"),
)
_HOLDERS = select(assignments.c.id).where(
    assignments.c.place_id == places.c.id,
    ~assignments.c.excluded,
    current_status().in_([literal(Status.ACTIVE.value), literal(Status.COMPLETED.value)]),
)
_OPEN = _WANTED.where(~exists(_HOLDERS)).order_by(places.c.number)
_FIRST_OPEN = _OPEN.limit(1)


def take_place(
    connection: Connection, version: Version, mode: Mode, *, seen: Collection[str], overbook: bool
) -> tuple[int, Place]:
    """The first place that nobody holds, with none of the `seen` photographs in it."""
    count = _place_count(connection, version, mode)
    wanted = {"plan_id": version.plan_id, "mode": mode, "count": count}
    rows = [] if seen else connection.execute(_FIRST_OPEN, wanted).all()
    if not rows:
        _deal_missing(connection, version, mode, count)
        rows = connection.execute(_OPEN.limit(TRADING_PARTNERS if seen else 1), wanted).all()
    if not rows:
        rows = connection.execute(_shared_place(mode, overbook), wanted).all()
    if not rows:
        raise ConflictError(phrase("full"))

    before = [[Cell(*cell) for cell in row.cells] for row in rows]
    if not seen:
        return rows[0].id, before[0]
    design, stimuli = version.design, plan_stimuli(connection, version.plan_id).values()
    scenes = design.scenes(stimuli)
    seen_scenes = {scenes[each.id] for each in stimuli if each.picture in seen}
    # Like is traded for like, which keeps each place's share of every level, and its group.
    kinds = kinds_of(design, stimuli) if design.is_crossed or design.between else None
    for _ in rows[:TRADING_TRIES]:
        if after := trade_away(before, scenes, seen_scenes, kinds):
            break
        rows, before = [*rows[1:], rows[0]], [*before[1:], before[0]]
    else:
        raise ConflictError(phrase("seen_pictures"))
    for row, old, new in zip(rows, before, after, strict=True):
        if new != old:
            connection.execute(update(places).where(places.c.id == row.id).values(cells=new))
            # Those who abandoned this place were given its old trials, so they lose it.
            connection.execute(
                update(assignments).where(assignments.c.place_id == row.id).values(place_id=None)
            )
    return rows[0].id, after[0]


def is_surplus() -> ColumnElement[bool]:
    """Whether an assignment finished after another had filled its place. It is kept and paid."""
    first = assignments.alias()
    filled = exists().where(
        first.c.place_id == assignments.c.place_id,
        first.c.status == Status.COMPLETED,
        ~first.c.excluded,
        tuple_(first.c.ended_at, first.c.id) < tuple_(assignments.c.ended_at, assignments.c.id),
    )
    lost = assignments.c.place_id.is_(None) & ~was_imported()
    return (assignments.c.status == Status.COMPLETED) & (lost | filled)


def count_finishers(connection: Connection, plan_ids: Collection[int]) -> dict[int, int]:
    """By plan, the live participants who fill a place."""
    counts = (
        select(versions.c.plan_id, func.count())
        .select_from(assignments)
        .where(versions.c.plan_id.in_(plan_ids))
        .filter_by(mode=Mode.LIVE, status=Status.COMPLETED, excluded=False)
        .where(~is_surplus())
        .join(versions)
        .group_by(versions.c.plan_id)
    )
    return dict(connection.execute(counts).all())


def _place_count(connection: Connection, version: Version, mode: Mode) -> int:
    """Previews take turns at one place of each group."""
    design = version.design
    if mode != Mode.PREVIEW:
        return design.participants
    if not design.between:
        return 1
    return len(design.groups(plan_stimuli(connection, version.plan_id).values()))


def _shared_place(mode: Mode, overbook: bool) -> Select:
    """The place with the fewest holders, for those who are let in when none is free."""
    holders = _HOLDERS.with_only_columns(func.count()).scalar_subquery()
    if mode != Mode.LIVE:
        return _WANTED.order_by(holders, places.c.number).limit(1)
    finished = exists(_HOLDERS.where(assignments.c.status == Status.COMPLETED))
    last_heard = _HOLDERS.with_only_columns(func.max(assignments.c.expires_at)).scalar_subquery()
    return _WANTED.order_by(finished, holders, last_heard).limit(1 if overbook else 0)


def _deal_missing(connection: Connection, version: Version, mode: Mode, wanted: int) -> None:
    key = {"plan_id": version.plan_id, "mode": mode}
    last = connection.scalar(select(func.max(places.c.number)).filter_by(**key))
    dealt = 0 if last is None else last + 1
    if dealt >= wanted:
        return
    stimuli = plan_stimuli(connection, version.plan_id).values()
    stored = connection.scalars(select(places.c.cells).filter_by(**key).order_by(places.c.number))
    new = deal(version.design, stimuli, [list(starmap(Cell, cells)) for cells in stored], wanted)
    connection.execute(
        insert(places),
        [{**key, "number": number, "cells": cells} for number, cells in enumerate(new, dealt)],
    )
