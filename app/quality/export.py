"""Flags, events and exclusions in the export."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from app.quality.flags import read_counts, read_events, read_flagged
from app.records.tables.participation import assignments, trials
from app.records.tables.quality import events, exclusion_reason, exclusions
from app.trials.columns import named
from app.trials.sheets import Column, Extra, Scope, Sheet

_COUNTS = {
    "fast": Column("fast_answers", "integer", "Very fast answers"),
    "repeated": Column("repeated_answers", "integer", "Answers that repeat the one before"),
    "empty": Column("empty_answers", "integer", "Answers with no letter or digit"),
    "focus_losses": Column("total_focus_losses", "integer", "Focus losses in real trials"),
    "pastes": Column("total_pastes", "integer", "Pastes in real trials"),
    "failed_attention_checks": Column(
        "failed_attention_checks", "integer", "Attention checks answered wrongly"
    ),
    "failed_comprehension_tries": Column(
        "failed_comprehension_tries", "integer", "Tries at the comprehension check that failed"
    ),
}
_REASON = Column("exclusion_reason", "text", "Why the assignment is excluded")
_OF_TRIALS = (
    Column("fast", "flag", "Answered within the study's fast_ms of the last click or the picture"),
    Column("repeated", "flag", "The same answer as the one before, for another category"),
    Column("empty", "flag", "The typed answer has no letter or digit"),
    Column("focus_losses", "integer", "Times the participant left the window during the trial"),
    Column("away_ms", "number", "How long the window was out of focus"),
    Column("pastes", "integer", "Times something was pasted or dropped during the trial"),
)
_EVENTS = (
    *named("assignment trial"),
    Column("event", "text", "focus_loss, paste, or other_screen than the calibrated one"),
    _OF_TRIALS[4],
    Column("logged_at", "time", "When the server stored the event"),
)
_DECISIONS = (
    *named("assignment"),
    Column("decision", "text", "exclude, or include again"),
    Column("decided_by", "text", "rule or person"),
    Column("decision_reason", "text", "The reason given for the decision"),
    Column("decided_at", "time", "When the decision was made"),
)


def extra_columns(scope: Scope) -> list[Extra]:
    return [
        Extra("assignments", [_REASON, *_COUNTS.values()], partial(_of_people, scope.connection)),
        Extra("trials", _OF_TRIALS, partial(_of_trials, scope.connection), otherwise=0),
    ]


def extra_sheets(scope: Scope) -> list[Sheet]:
    return [
        Sheet("events", "What browsers noticed during trials.", _EVENTS, _events(scope)),
        Sheet("exclusions", "Each exclusion and its undoing.", _DECISIONS, _decisions(scope)),
    ]


def _of_people(connection: Connection, ids: list[int]) -> dict[int, tuple[Any, ...]]:
    counts = read_counts(connection, ids)
    reasons = select(assignments.c.id, exclusion_reason()).where(assignments.c.id.in_(ids))
    return {
        id_: (reason, *(counts[id_][name] for name in _COUNTS))
        for id_, reason in connection.execute(reasons)
    }


def _of_trials(connection: Connection, ids: list[int]) -> dict[int, tuple[Any, ...]]:
    flagged = read_flagged(connection, ids)
    logged = read_events(connection, trials.c.assignment_id.in_(ids))
    return {
        trial_id: (*flagged.get(trial_id, (0, 0, 0)), *logged[trial_id][:3])
        for trial_id in flagged.keys() | logged.keys()
    }


def _events(scope: Scope) -> Iterator[Any]:
    query = (
        select(trials.c.assignment_id, *events.c["trial_id", "kind", "away_ms", "stored_at"])
        .select_from(events.join(trials).join(assignments))
        .where(scope.assignments)
        .order_by(trials.c.assignment_id, trials.c.position, events.c.stored_at)
    )
    yield from scope.connection.execute(query.execution_options(yield_per=1000))


def _decisions(scope: Scope) -> Iterator[tuple[Any, ...]]:
    query = select(exclusions).join(assignments).where(scope.assignments).order_by(exclusions.c.id)
    for row in scope.connection.execute(query):
        decision, by = "exclude" if row.excluded else "include", "person" if row.actor else "rule"
        yield row.assignment_id, decision, by, row.reason, row.at
