"""What differs between two versions of a study."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from app.studies.records import Version


class Change(NamedTuple):
    field: str
    before: Any  # None where the setting was not given
    after: Any


def changed_settings(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    old, new = dict(_flat(before)), dict(_flat(after))
    return [
        Change(field, old.get(field), new.get(field))
        for field in new | old
        if old.get(field) != new.get(field)
    ]


def changes_between(before: Version, after: Version) -> list[Change]:
    """Settings, and the weights and card that a model's name stands for."""
    changes = changed_settings(before.design.as_dict(), after.design.as_dict())
    for name, new in after.pins.items():
        old = before.pins.get(name, new)
        if old.weights != new.weights:
            changes.append(Change(f"weights of {name}", old.weights[:12], new.weights[:12]))
        elif old != new and before.plan_id == after.plan_id:
            then = old.frozen_card and "as installed then"
            changes.append(Change(f"card of {name}", then, "as installed now"))
    return changes


def _flat(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
