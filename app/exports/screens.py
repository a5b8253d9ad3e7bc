"""Replies to screens, such as questionnaires and checks, with one value a row."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from app.records.tables.participation import assignments, screen_replies
from app.trials.columns import named
from app.trials.sheets import Scope, Sheet


def screens_sheet(scope: Scope) -> Sheet:
    return Sheet(
        "screens",
        "Replies to consent, checks, calibration and questionnaires: one row a value.",
        named("study mode assignment screen attempt passed item value replied_at"),
        _rows(scope),
    )


def _rows(scope: Scope) -> Iterator[tuple[Any, ...]]:
    query = (
        select(screen_replies)
        .join(assignments)
        .where(scope.assignments)
        .order_by(assignments.c.id, screen_replies.c.stored_at, screen_replies.c.attempt)
    )
    for row in scope.connection.execute(query.execution_options(yield_per=1000)):
        key = scope.study.name, scope.mode.value, row.assignment_id, row.screen, row.attempt
        cells: list[tuple[str | None, str | None]] = list(flattened(row.reply))
        for item, value in cells or [(None, None)]:
            yield *key, row.passed, item, value, row.stored_at


def flattened(value: Any, path: str = "") -> Iterator[tuple[str, str | None]]:
    """Each value under its dotted path. A list of plain values repeats the path."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from flattened(part, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for place, part in enumerate(value):
            yield from flattened(part, f"{path}.{place}" if isinstance(part, dict | list) else path)
    else:
        yield path, None if value is None else str(int(value) if isinstance(value, bool) else value)
