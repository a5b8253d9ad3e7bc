"""A plan's own copy of the names that score it.

Each part records what it was made from, and is made again only when a person has changed that.
A new Flaplab, with other shipped lists or another way to pool words, thus leaves it alone.
"""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, select

from app.records.studies import plan_stimulus_ids, read_versions, stimuli_by_id
from app.records.tables.scoring import Verdict
from app.records.tables.studies import versions
from app.trials.scoring.lab_names import LabNames, naming_answers, naming_study_of
from flaplab.answers import normalise, pool_names, shipped_names


class NameList(NamedTuple):
    """One target's names."""

    sources: dict[str, str]  # each accepted name: from "list", "language", "naming" or "review"
    accepted: tuple[str, ...]
    rejected: tuple[str, ...]
    version: str  # the same names always give the same version


class CategoryNames(BaseModel):
    list_id: int | None
    listed: list[str]
    reviewed: list[str]
    translated: list[str] = []  # its label in each language that the plan's versions have had

    @property
    def accepted(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.listed, *self.translated, *self.reviewed]))


class TargetNames(BaseModel):
    category: str
    decided: dict[str, Verdict]
    named: list[str]  # by a naming study
    named_from: str  # a digest of the answers and the category's names that gave those
    version: str = ""


class PlanNames(BaseModel):
    categories: dict[str, CategoryNames] = {}  # all that an answer may be said to name
    targets: dict[int, TargetNames] = {}  # by stimulus

    def all_names(self) -> set[str]:
        listed = (category.accepted for category in self.categories.values())
        own = ([*target.named, *target.decided] for target in self.targets.values())
        return set().union(*listed, *own)

    def name_list(self, stimulus_id: int) -> NameList:
        target = self.targets[stimulus_id]
        category = self.categories[target.category]
        rejected = tuple(sorted(k for k, said in target.decided.items() if said == Verdict.REJECT))
        offered = {
            "list": category.listed,
            "language": category.translated,
            "naming": target.named,
            "review": [*category.reviewed, *sorted(target.decided)],
        }
        sources: dict[str, str] = {}
        taken = set(rejected)
        for source, names in offered.items():
            for name in names:
                if (key := normalise(name)) not in taken:
                    taken.add(key)
                    sources[name] = source
        version = target.version or f"v{_digest((sorted(taken), rejected))[:8]}"
        return NameList(sources, tuple(sources), rejected, version)


def gather_names(
    connection: Connection, plan_id: int, earlier: PlanNames, *, matcher: int, follow: bool
) -> PlanNames:
    """Adds what `earlier` lacks and, with `follow`, the lab's changes since then."""
    lab, category_of = LabNames(connection), _categories(connection, plan_id, earlier)
    names = PlanNames(categories=dict(earlier.categories), targets=dict(earlier.targets))
    designs = [each.design for each in read_versions(connection, versions.c.plan_id == plan_id)]
    for category in sorted({*category_of.values(), *(earlier.categories or _others(category_of))}):
        old, list_id = earlier.categories.get(category), lab.list_id(category)
        if old is None or follow:
            same = old is not None and old.list_id == list_id
            listed = old.listed if old and same else list(lab.listed_names(category, matcher))
            reviewed = lab.reviewed_names(category)
            labels = {design.label(category) for design in designs} - {category}
            names.categories[category] = CategoryNames(
                list_id=list_id, listed=listed, reviewed=reviewed, translated=sorted(labels)
            )

    given = naming_answers(connection, naming_study_of(designs[0]))
    for id_, category in category_of.items():
        before, own = earlier.targets.get(id_), names.categories[category]
        if before and not follow:
            continue
        named_from = _digest((given[id_], own.accepted))[:16] if given[id_] else ""
        if before and before.named_from == named_from:
            if before.decided == lab.decided(id_) and own == earlier.categories[category]:
                continue
            named = before.named
        else:
            pools = pool_names(given[id_], known=own.accepted, version=matcher).accepted
            named = [pool.name for pool in pools]
        names.targets[id_] = TargetNames(
            category=category, decided=lab.decided(id_), named=named, named_from=named_from
        )
        names.targets[id_].version = names.name_list(id_).version
    return names


def _categories(connection: Connection, plan_id: int, earlier: PlanNames) -> dict[int, str]:
    """Of each stimulus, those for practice included."""
    practice = connection.scalars(select(versions.c.practice_ids).filter_by(plan_id=plan_id))
    ids = set(plan_stimulus_ids(connection, plan_id)).union(*practice)
    new = stimuli_by_id(connection, sorted(ids - earlier.targets.keys()))
    known = {id_: target.category for id_, target in earlier.targets.items()}
    return known | {id_: stimulus.category or "" for id_, stimulus in new.items()}


def _others(category_of: dict[int, str]) -> Iterable[str]:
    """COCO's categories, if the plan's are all among them."""
    return shipped_names() if set(category_of.values()) <= shipped_names().keys() else ()


def _digest(content: object) -> str:
    return sha256(repr(content).encode()).hexdigest()
