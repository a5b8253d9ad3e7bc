"""What differs between two versions of a study."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection

from app.records.studies import Version, plan_stimulus_ids, stimuli_by_id
from app.studies.choosing import Difference


class Change(NamedTuple):
    field: str
    before: Any  # None where the setting was not given
    after: Any

    def __str__(self) -> str:
        return f"{self.field} from {_brief(self.before)} to {_brief(self.after)}"


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False).strip('"') if value not in (None, "", []) else ""
    return f"{text[:60]}…" if text[60:] else text or "(empty)"


def changed_settings(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    old, new = dict(_flat(before)), dict(_flat(after))
    return [
        Change(field, old.get(field), new.get(field))
        for field in new | old
        if old.get(field) != new.get(field)
    ]


def changes_between(connection: Connection, before: Version, after: Version) -> list[Change]:
    """Settings, stimuli, and the weights and card that a model's name stands for."""
    changes = changed_settings(before.design.as_dict(), after.design.as_dict())
    if before.plan_id != after.plan_id:
        then, now = (set(plan_stimulus_ids(connection, each.plan_id)) for each in (before, after))
        if difference := str(Difference(then - now, now - then)):
            changes.append(
                Change("stimuli in use", f"{len(then):,}", f"{len(now):,} ({difference})")
            )
    if before.practice_ids != after.practice_ids:
        found = stimuli_by_id(connection, before.practice_ids + after.practice_ids)
        names = (
            ", ".join(found[id_].name for id_ in each.practice_ids) for each in (before, after)
        )
        changes.append(Change("practice stimuli", *names))
    for name, new in after.pins.items():
        old = before.pins.get(name, new)
        if old.weights != new.weights:
            changes.append(Change(f"weights of {name}", old.weights[:12], new.weights[:12]))
        elif old != new and before.plan_id == after.plan_id:
            earlier = old.frozen_card and "as installed then"
            changes.append(Change(f"card of {name}", earlier, "as installed now"))
    return changes


def _flat(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
