"""A design's factors as columns of its results."""

from collections.abc import Collection, Iterable

from app.design.study import Design
from app.tasks.factors import Factor, Level, Levels
from app.tasks.stimulus import Stimulus
from app.trials.columns import COLUMNS, KINDS, answer_columns, distinct, named
from app.trials.sheets import Column

# Besides `COLUMNS`, what the reader and the features' exports call their own.
_TAKEN = {"condition", "clicks", "details", "name", "probability", "fast", "repeated", "empty"}
_OF_RATINGS = {"likelihood", "width", "height", "area", "aspect_ratio"}


class FactorColumns:
    """A factor's column has its name, or its whole setting where another column has that name."""

    def __init__(self, design: Design, stimuli: Collection[Stimulus]) -> None:
        task = design.task_type
        taken = {*COLUMNS, *_TAKEN, *(column.name for column in answer_columns(design))}
        taken = (taken if task.has_target else taken | _OF_RATINGS) - {task.condition_column}
        self.all: dict[str, Factor] = {
            each.setting.replace(".", "_") if each.name in taken else each.name: each
            for each in design.all_factors(stimuli)
        }
        self.further = {name: f for name, f in self.all.items() if name != task.condition_column}

    def by_column(self, levels: Levels) -> dict[str, Level | None]:
        return {name: levels[each.name] for name, each in self.all.items() if each.name in levels}


def factor_columns(plans: Iterable[FactorColumns]) -> list[Column]:
    """For the codebook. `click_budget` is in every export."""
    columns: list[Column] = []
    by_name: dict[str, list[Factor]] = {}
    for plan in plans:
        for name, factor in plan.all.items():
            by_name.setdefault(name, []).append(factor)
    for name, factors in by_name.items():
        kinds = {KINDS[type(level)] for each in factors for level in each.levels}
        if kinds == {"integer", "number"}:
            kinds = {"number"}
        last = factors[-1]
        about = (
            f"A factor, varied {'between' if last.between else 'within'} participants "
            f"({last.setting}). {last.description}. Empty where it does not apply"
        )
        columns.append(
            COLUMNS.get(name) or Column(name, kinds.pop() if len(kinds) == 1 else "text", about)
        )
    return distinct([*named("click_budget"), *columns])
