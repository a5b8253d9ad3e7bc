"""Deals a design's cells into places, for each of its groups of participants apart."""

from collections.abc import Collection, Hashable, Sequence
from itertools import islice

from app.design.conditions import Group
from app.design.study import Design
from app.tasks.stimulus import Stimulus
from flaplab.allocation import Place, deal_places, places_after
from flaplab.factorial import deal_crossed, group_of_place


def deal(
    design: Design, stimuli: Collection[Stimulus], stored: Sequence[Place], count: int
) -> list[Place]:
    """The places that follow those `stored`, to make `count` in all."""
    groups, scenes, seed = design.groups(stimuli), design.scenes(stimuli), design.seed or 0
    owners = [group_of_place(number, len(groups), seed) for number in range(count)]
    new = []
    for index, group in enumerate(groups):
        own = [place for place, owner in zip(stored, owners, strict=False) if owner == index]
        more = owners.count(index) - len(own)
        new.append(iter(_deal_group(design, group, scenes, own, more, seed + index)))
    return [next(new[owner]) for owner in owners[len(stored) :]]


def kinds_of(design: Design, stimuli: Collection[Stimulus]) -> dict[int, tuple[Hashable, ...]]:
    """By id, each stimulus's levels of the attributes that are factors."""
    names = design.attributes.factors
    return {each.id: tuple(each.attributes[name] for name in names) for each in stimuli}


def _deal_group(
    design: Design, group: Group, scenes: dict[int, str], stored: list[Place], count: int, seed: int
) -> list[Place]:
    photographs = {each.id: scenes[each.id] for each in group.stimuli}
    if design.is_crossed:
        return deal_crossed(
            photographs,
            kinds_of(design, group.stimuli),
            {each.id: tuple(each.levels.values()) for each in group.conditions},
            trials=design.trials,
            count=count,
            seed=seed,
            stored=stored,
        )
    places = deal_places(photographs, [each.id for each in group.conditions], design.trials, seed)
    return list(islice(places_after(stored, places, photographs), count))
