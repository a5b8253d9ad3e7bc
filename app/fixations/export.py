"""What fixations add to an export."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select

from app.records.tables.fixations import recordings
from app.records.tables.participation import trials
from app.trials.sheets import Column, Extra, Scope

COLUMNS = (
    Column("fixations", "integer", "On the picture while it showed. Empty without eye tracking"),
    Column("fixations_outside", "integer", "Off the picture while it showed; not in clicks"),
    Column(
        "run_elsewhere",
        "flag",
        "The lab's own software ran the trial. rt_ms is then 0 unless the report gave one",
    ),
)


def extra_columns(scope: Scope) -> list[Extra]:
    def values(assignment_ids: list[int]) -> Mapping[int, Sequence[Any]]:
        columns = recordings.c["trial_id", "inside", "outside", "run_elsewhere"]
        query = select(*columns).join(trials).where(trials.c.assignment_id.in_(assignment_ids))
        return {trial_id: cells for trial_id, *cells in scope.connection.execute(query)}

    tracked = any(plan.design.task_type.takes_fixations for plan in scope.plans)
    return [Extra("trials", COLUMNS, values)] if tracked else []
