"""Every file of an export, the features' own included."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

import pyarrow as pa
from sqlalchemy import func, select

from app.exports.parts import EXTRA_COLUMNS, EXTRA_SHEETS
from app.exports.screens import screens_sheet
from app.records.tables.participation import assignments, responses, session_times, trials
from app.records.tables.quality import TALLY_HOLDS, tallies
from app.trials import arrow
from app.trials.columns import condition_columns, distinct, named, response_columns
from app.trials.people import read_assignments
from app.trials.ratings import ratings_sheet
from app.trials.rows import PlanRows
from app.trials.sheets import Column, Extra, Scope, Sheet


def sheets_of(scope: Scope, reader: Executor) -> list[Sheet]:
    """Their rows are read only as they are asked for, the largest on the one thread of `reader`."""
    parts = [PlanRows(scope, plan) for plan in scope.plans]
    extras = [extra for part in EXTRA_COLUMNS for extra in part(scope)]
    of_trials = [extra for extra in extras if extra.sheet == "trials"]
    of_assignments = [extra for extra in extras if extra.sheet == "assignments"]
    tasks = [plan.design.task_type for plan in scope.plans]
    conditions = condition_columns(tasks)
    trial_columns = distinct(
        [
            *named("study mode plan version assignment status excluded surplus trial position"),
            *named("observer stimulus category"),
            *conditions,
            *named("answer correct exact matched_name rule list_version matcher_version"),
            *named("answer_category"),
            *named("trained_on cannot_name"),
            *(column for task in tasks for column in response_columns(task.Response)),
            *named("answered_at context_object_ratio file_name coco_id frame_width frame_height"),
            *named("flap_left flap_top flap_right flap_bottom"),
        ]
    )
    sheets = [
        Sheet(
            "trials",
            "One row a trial and observer. Cells that only models have played come last.",
            trial_columns + _columns(of_trials),
            (table for part in parts for table in part.trials(of_trials, reader)),
        ),
        Sheet(
            "clicks",
            "One row a click or fixation. A -humanclick model has its participant's, and no rows.",
            named("study mode plan assignment trial observer stimulus")
            + conditions
            + named("index x y time_ms reveal_ms duration_ms"),
            (table for part in parts for table in part.clicks(reader)),
        ),
        ratings_sheet(parts),
        Sheet(
            "assignments",
            "One row for each participant who entered.",
            named("study mode plan version assignment person status excluded surplus")
            + named("trials_answered started_at ended_at duration_s seed")
            + _columns(of_assignments),
            _assignments(scope, of_assignments),
        ),
        screens_sheet(scope),
    ]
    if any(version.practice_ids for plan in scope.plans for version in plan.versions):
        rows = (table for part in parts for table in part.practice())
        sheets.append(Sheet("practice", "Practice trials, never analysed.", trial_columns, rows))
    return sheets + [sheet for part in EXTRA_SHEETS for sheet in part(scope)]


def codebook(sheets: Sequence[Sheet]) -> Sheet:
    columns = [
        Column("table", "text", "The file or sheet"),
        Column("column", "text", "The column's name"),
        Column("type", "text", "text, integer, number, flag (0 or 1) or time (ISO 8601, in UTC)"),
        Column("description", "text", "What it holds"),
    ]
    rows = [(sheet.name, *column) for sheet in sheets for column in sheet.columns]
    return Sheet("codebook", "What each column holds.", columns, rows)


def _columns(extras: Sequence[Extra]) -> list[Column]:
    return [column for extra in extras for column in extra.columns]


def _assignments(scope: Scope, extras: Sequence[Extra]) -> Iterator[pa.Table]:
    count = (
        select(func.count())
        .select_from(trials.join(responses))
        .where(trials.c.assignment_id == assignments.c.id, ~trials.c.practice)
    )
    tallied = select(tallies.c.answered).where(TALLY_HOLDS)
    answered = func.coalesce(tallied.scalar_subquery(), count.scalar_subquery())
    columns = [*assignments.c["person", "seed"], *session_times()]
    times = arrow.schema_of(named("started_at ended_at"))
    for plan in scope.plans:
        table = read_assignments(
            scope.connection, plan, scope.mode, *columns, answered.label("trials_answered")
        )
        start, end = (column.cast(pa.int64()) for column in arrow.conform(table, times).columns)
        seconds = pa.compute.divide(pa.compute.subtract(end, start), 1000.0)
        table = arrow.with_extras(table.append_column("duration_s", seconds), "assignment", extras)
        yield arrow.labelled(table, study=scope.study.name, mode=scope.mode.value, plan=plan.number)
