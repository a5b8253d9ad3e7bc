"""Refuses a choice whose options could not be drawn, told apart or kept from giving a hint."""

from collections.abc import Sequence

from app.design.study import Design
from app.tasks.stimulus import Stimulus
from flaplab.choices import OptionPool
from flaplab.errors import InputError
from flaplab.phrases import counted


def check_options(design: Design, stimuli: Sequence[Stimulus]) -> None:
    """`stimuli` are those of the real trials."""
    if not design.choice_conditions:
        return
    pool = OptionPool(each.category or "" for each in stimuli)
    counts = {design.condition(id_).response.count or 2 for id_ in design.choice_conditions}
    if max(counts) > len(pool.names):
        there = counted(len(pool.names), "category", "categories")
        raise InputError(
            f"response.choices: the trials have only {there}, too few for {max(counts)} options"
        )
    for count in sorted({each.response.count or 0 for each in design.conditions} - {0}):
        if name := pool.too_common(count):
            raise InputError(
                f"response.choices: {name!r} is the answer to {pool.counts[name]:,} of the "
                f"{len(stimuli):,} stimuli, so always choosing it would beat a chance of 1 in "
                f'{count}. Import the set with --per-category, or use fewer options or "all".'
            )
    named: dict[str, str] = {}
    for name in pool.names:
        if (other := named.setdefault(design.label(name).casefold(), name)) != name:
            raise InputError(
                f"language.categories: {other!r} and {name!r} would both be offered as "
                f"{design.label(name)!r}"
            )
