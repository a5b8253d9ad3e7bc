"""Excludes assignments and includes them again. Neither touches their data or their payment."""

from collections import Counter

from sqlalchemy import Connection, insert, select, update

from app.accounts.audit import audit
from app.database.connection import Database
from app.design.exclusion import ExclusionRules
from app.participation.leaving import lock_assignment
from app.records.tables.participation import Status, assignments
from app.records.tables.quality import exclusions
from flaplab.errors import ConflictError, InputError

COUNT_RULES = {
    "failed_attention_checks": "failed attention checks",
    "focus_losses": "focus losses",
    "pastes": "pastes",
}
PERCENT_RULES = {"fast": "very fast", "repeated": "repeated", "empty": "empty"}


def stated_rules(rules: ExclusionRules) -> dict[str, tuple[int, str]]:
    """For each count that has a rule: its limit, and the rule in words."""
    stated = {}
    for name, label in COUNT_RULES.items():
        if limit := getattr(rules, name):
            stated[name] = limit, f"{label}: {limit} or more"
    for name, label in PERCENT_RULES.items():
        if limit := getattr(rules, f"{name}_percent"):
            stated[name] = limit, f"{label} answers: {limit}% or more"
    return stated


def broken_rules(rules: ExclusionRules, counts: Counter[str]) -> list[str]:
    broken = []
    for name, (limit, words) in stated_rules(rules).items():
        count, answered = counts[name], counts["answered"]
        if name in COUNT_RULES and count >= limit:
            broken.append(f"{words} (had {count})")
        elif name in PERCENT_RULES and count and 100 * count >= limit * answered:
            broken.append(f"{words} (had {count} of {answered})")
    return broken


def apply_rules(
    connection: Connection, assignment_id: int, rules: ExclusionRules, counts: Counter[str]
) -> None:
    """A rule never overturns an earlier decision. The caller holds the assignment's lock."""
    decided = select(exclusions.c.id).filter_by(assignment_id=assignment_id)
    if (broken := broken_rules(rules, counts)) and connection.scalar(decided) is None:
        _record(connection, assignment_id, excluded=True, reason="; ".join(broken), actor=None)


def decide(
    database: Database, assignment_id: int, *, excluded: bool, reason: str, actor: str
) -> None:
    """A person's decision. Repeating the last one changes nothing."""
    if excluded and not reason:
        raise InputError("reason: say why this participant is excluded")
    with database.write() as connection:
        assignment = lock_assignment(connection, assignment_id)
        if assignment.status == Status.WITHDRAWN:
            raise ConflictError("This participant has withdrawn, so there are no answers to judge")
        if assignment.excluded != excluded:
            _record(connection, assignment_id, excluded=excluded, reason=reason, actor=actor)
            action = f"{'Excluded' if excluded else 'Included'} participant {assignment_id}"
            audit(connection, actor, action, study_id=assignment.study_id)


def _record(
    connection: Connection, assignment_id: int, *, excluded: bool, reason: str, actor: str | None
) -> None:
    decision = {"excluded": excluded, "reason": reason, "actor": actor}
    connection.execute(insert(exclusions).values(assignment_id=assignment_id, **decision))
    connection.execute(update(assignments).filter_by(id=assignment_id).values(excluded=excluded))
