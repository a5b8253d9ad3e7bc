"""Puts the names behind each score into the export."""

from collections.abc import Iterator

from app.records.studies import plan_stimuli
from app.trials.scoring.scorer import load_scorer
from app.trials.sheets import Column, Scope, Sheet

COLUMNS = (
    Column("stimulus", "text", "As in trials"),
    Column("category", "text", "As in trials"),
    Column("list_version", "text", "Names this target's whole list, as in trials"),
    Column("name", "text", "A name that is accepted or rejected for this target"),
    Column("source", "text", "list, language, naming or review if accepted; otherwise rejected"),
)


def extra_sheets(scope: Scope) -> list[Sheet]:
    if not scope.study.design.task_type.has_target:
        return []
    return [Sheet("names", "The names against which answers were scored", COLUMNS, _rows(scope))]


def _rows(scope: Scope) -> Iterator[tuple[str | None, ...]]:
    written = set()
    for plan in scope.plans:
        scorer = load_scorer(scope.connection, plan.id)
        for stimulus in plan_stimuli(scope.connection, plan.id).values():
            names = scorer.name_list(stimulus)
            if (stimulus.id, names.version) not in written:
                written.add((stimulus.id, names.version))
                for name, source in (
                    names.sources | dict.fromkeys(names.rejected, "rejected")
                ).items():
                    yield stimulus.name, stimulus.category, names.version, name, source
