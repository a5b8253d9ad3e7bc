"""What fixations add to an export."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Select, select

from app.fixations import tables
from app.participation.tables import trials
from app.results.sheets import Column, Extra, Scope

COLUMNS = (
    Column("fixations", "integer", "On the picture while it showed. Empty without eye tracking"),
    Column("fixations_outside", "integer", "Off the picture while it showed; not in clicks"),
    Column(
        "run_elsewhere",
        "flag",
        "The lab's own software ran the trial. rt_ms is then 0 unless the report gave one",
    ),
)


def fixations() -> Select:
    return select(tables.fixations)


def extra_columns(scope: Scope) -> list[Extra]:
    def values(assignment_ids: list[int]) -> Mapping[int, Sequence[Any]]:
        columns = tables.recordings.c["trial_id", "inside", "outside", "run_elsewhere"]
        query = select(*columns).join(trials).where(trials.c.assignment_id.in_(assignment_ids))
        return {trial_id: cells for trial_id, *cells in scope.connection.execute(query)}

    tracked = any(plan.design.rules.takes_fixations for plan in scope.plans)
    return [Extra("trials", COLUMNS, values)] if tracked else []
