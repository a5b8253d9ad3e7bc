"""The names that the lab accepts now: its lists, its admins' decisions and its naming studies."""

from collections import defaultdict

from sqlalchemy import ColumnElement, Connection, Select, func, select

from app.design.study import Design
from app.records.tables.participation import (
    answered_trials,
    assignments,
    responses,
    trials,
    was_typed,
)
from app.records.tables.scoring import Verdict, category_lists, decisions
from app.records.tables.studies import Mode, studies
from app.trials.scoring.decisions import in_force, latest_decisions
from flaplab.answers import MATCHER_VERSION, category_names, normalise

# Together, these values change whenever a list or a decision is added or erased.
LAB_STAMP = [
    select(summary).scalar_subquery()
    for summary in (
        func.count(category_lists.c.id),
        func.count(decisions.c.id),
        func.max(decisions.c.made_at),
    )
]


class LabNames:
    def __init__(self, connection: Connection) -> None:
        rows = connection.execute(select(category_lists).order_by(category_lists.c.id))
        self._lists = {row.category: row for row in rows}
        self._for_category: dict[str, list[str]] = defaultdict(list)
        self._for_target: dict[int, dict[str, Verdict]] = defaultdict(dict)
        for decision in in_force(latest_decisions(connection)):
            self._for_target[decision.stimulus_id][decision.answer] = decision.verdict
            if decision.verdict == Verdict.CATEGORY:
                self._for_category[normalise(decision.category)].append(decision.answer)

    @property
    def listed_categories(self) -> list[str]:
        """Those for which the lab has a list of its own."""
        return list(self._lists)

    def list_id(self, category: str) -> int | None:
        """None while the category has its shipped list."""
        own = self._lists.get(normalise(category))
        return None if own is None else own.id

    def listed_names(self, category: str, matcher: int = MATCHER_VERSION) -> tuple[str, ...]:
        own = self._lists.get(normalise(category))
        return category_names(category, matcher) if own is None else (category, *own.names)

    def reviewed_names(self, category: str) -> list[str]:
        return sorted(set(self._for_category.get(normalise(category), ())))

    def category_names(self, category: str) -> tuple[str, ...]:
        return *self.listed_names(category), *self.reviewed_names(category)

    def decided(self, stimulus_id: int) -> dict[str, Verdict]:
        return self._for_target.get(stimulus_id, {})


def naming_study_of(design: Design) -> str:
    """The study whose participants' words are accepted. A naming study is its own."""
    return design.name if design.task_type.gives_names else design.names_from


def naming_answers(connection: Connection, study: str) -> dict[int, list[str]]:
    """Typed ones, by stimulus: that people chose a distractor does not make it a name."""
    given = defaultdict(list)
    query = _of_naming_study(study, trials.c.stimulus_id, responses.c.answer)
    for stimulus_id, answer in connection.execute(
        query.where(was_typed()).order_by(responses.c.id)
    ):
        given[stimulus_id].append(answer)
    return given


def naming_stamp(connection: Connection, study: str) -> tuple[object, ...]:
    """Differs once an answer has been added, excluded or erased."""
    query = _of_naming_study(study, func.count(), func.sum(responses.c.id))
    return tuple(connection.execute(query).one()) if study else ()


def _of_naming_study(study: str, *columns: ColumnElement) -> Select:
    """Only real people's answers, so that no pilot or simulation decides what is right."""
    query = answered_trials(*columns).join(assignments).join(studies).where(studies.c.name == study)
    return query.where(assignments.c.mode == Mode.LIVE, ~assignments.c.excluded)
