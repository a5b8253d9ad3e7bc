"""How full each stimulus-by-condition cell is, and who was given it and did not finish."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, Select, case, func, select

from app.database.pieces import pieces
from app.records.places import is_surplus
from app.records.plans import Plan
from app.records.studies import plan_stimulus_ids
from app.records.tables.participation import Status, assignments, current_status, places, trials
from app.records.tables.stimuli import stimuli
from app.records.tables.studies import Mode


class AssignmentOutcome(StrEnum):
    """Each assignment has exactly one."""

    FINISHED = "finished"
    IN_PROGRESS = "in_progress"
    ABANDONED = "abandoned"
    LEFT = "left"  # declined, was screened out, or withdrew
    EXCLUDED = "excluded"
    SURPLUS = "surplus"


@dataclass(slots=True)
class CellCounts:
    """Counts of people, for a cell or for cells added up."""

    planned: int = 0
    finished: int = 0
    in_progress: int = 0
    abandoned: int = 0
    left: int = 0
    excluded: int = 0
    surplus: int = 0

    @property
    def missing(self) -> int:
        return max(0, self.planned - self.finished)

    @property
    def lost(self) -> int:
        return self.abandoned + self.left + self.excluded

    @property
    def attrition(self) -> float | None:
        """The share lost, of those who are no longer in progress."""
        ended = self.lost + self.finished + self.surplus
        return self.lost / ended if ended else None


@dataclass(slots=True)
class StimulusCounts:
    stimulus: str
    category: str | None
    cells: list[CellCounts]  # one for each condition


@dataclass(frozen=True)
class Balance:
    conditions: list[int]
    people: CellCounts
    places_dealt: int  # short of `people.planned` until the next person arrives
    stimuli: list[StimulusCounts]


def read_balance(connection: Connection, plan: Plan, mode: Mode) -> Balance:
    design = plan.design
    conditions = [each.id for each in design.conditions]
    rows = {
        id_: StimulusCounts(name, category, [CellCounts() for _ in conditions])
        for id_, name, category in _named(connection, plan_stimulus_ids(connection, plan.id))
    }
    column = {condition: index for index, condition in enumerate(conditions)}

    dealt = select(places.c.cells).filter_by(plan_id=plan.id, mode=mode)
    places_dealt = 0
    for cells in connection.scalars(dealt.where(places.c.number < design.participants)):
        places_dealt += 1
        for stimulus_id, condition in cells:
            rows[stimulus_id].cells[column[condition]].planned += 1

    # MATERIALIZED, or the database would compute the outcome again for each trial.
    people = _outcomes(plan, mode).cte().prefix_with("MATERIALIZED")
    cell = trials.c.stimulus_id, trials.c.condition, people.c.outcome
    given = select(*cell, func.count()).join(people, people.c.id == trials.c.assignment_id)
    for stimulus_id, condition, outcome, count in connection.execute(
        given.where(~trials.c.practice).group_by(*cell)
    ):
        setattr(rows[stimulus_id].cells[column[condition]], outcome, count)
    counts = Counter(connection.scalars(select(people.c.outcome)))
    return Balance(
        conditions, CellCounts(design.participants, **counts), places_dealt, [*rows.values()]
    )


def _outcomes(plan: Plan, mode: Mode) -> Select:
    status = current_status()
    outcome = case(
        (assignments.c.excluded, AssignmentOutcome.EXCLUDED.value),
        (is_surplus(), AssignmentOutcome.SURPLUS.value),
        (status == Status.COMPLETED, AssignmentOutcome.FINISHED.value),
        (status == Status.ACTIVE, AssignmentOutcome.IN_PROGRESS.value),
        (status == Status.ABANDONED, AssignmentOutcome.ABANDONED.value),
        else_=AssignmentOutcome.LEFT.value,
    )
    return select(assignments.c.id, outcome.label("outcome")).where(plan.holds(mode))


def _named(connection: Connection, ids: list[int]) -> list[tuple[int, str, str | None]]:
    query = select(stimuli.c.id, stimuli.c.name, stimuli.c.category).order_by(stimuli.c.id)
    return [
        (id_, name, category)
        for some in pieces(ids)
        for id_, name, category in connection.execute(query.where(stimuli.c.id.in_(some)))
    ]


def added_up(cells: list[CellCounts]) -> CellCounts:
    return CellCounts(
        *(sum(getattr(cell, name) for cell in cells) for name in ("planned", *AssignmentOutcome))
    )


def by_category(balance: Balance) -> dict[str, CellCounts]:
    """Empty for whole scenes."""
    cells: dict[str, list[CellCounts]] = defaultdict(list)
    for row in balance.stimuli:
        if row.category:
            cells[row.category] += row.cells
    return {category: added_up(cells[category]) for category in sorted(cells)}


def by_condition(balance: Balance) -> dict[int, CellCounts]:
    return {
        condition: added_up([row.cells[index] for row in balance.stimuli])
        for index, condition in enumerate(balance.conditions)
    }
