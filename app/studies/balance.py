"""How full each stimulus-by-condition cell is, and who was given it and did not finish."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

from sqlalchemy import CTE, Connection, Select, case, func, select

from app.design.conditions import agree
from app.design.study import Design
from app.records.places import is_surplus
from app.records.plans import Plan
from app.records.studies import plan_stimuli
from app.records.tables.participation import Status, assignments, current_status, places, trials
from app.records.tables.studies import Mode
from app.studies.cells import level_ranks
from app.tasks.factors import Factor, Levels, describe_levels
from app.tasks.stimulus import Stimulus
from flaplab.factorial import group_of_place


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
    levels: Levels  # of the attributes that are factors


@dataclass(frozen=True)
class GroupCounts:
    levels: Levels
    people: CellCounts


@dataclass(frozen=True)
class Balance:
    conditions: list[int]
    levels: list[Levels]  # of each condition
    people: CellCounts
    groups: list[GroupCounts]  # none unless a factor is between people
    places_dealt: int  # short of `people.planned` until the next person arrives
    stimuli: list[StimulusCounts]


def read_balance(connection: Connection, plan: Plan, mode: Mode) -> Balance:
    design, stimuli = plan.design, plan_stimuli(connection, plan.id)
    conditions = [each.id for each in design.conditions]
    rows = {
        id_: StimulusCounts(
            each.name,
            each.category,
            [CellCounts() for _ in conditions],
            {name: each.attributes[name] for name in design.attributes.factors},
        )
        for id_, each in stimuli.items()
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
        conditions=conditions,
        levels=[each.levels for each in design.conditions],
        people=CellCounts(design.participants, **counts),
        groups=_groups(connection, design, stimuli, people) if design.between else [],
        places_dealt=places_dealt,
        stimuli=[*rows.values()],
    )


def _groups(
    connection: Connection, design: Design, stimuli: dict[int, Stimulus], people: CTE
) -> list[GroupCounts]:
    """A person's group is read from their trials, since they may have lost their place."""
    groups = [GroupCounts(each.levels, CellCounts()) for each in design.groups(stimuli.values())]
    for number in range(design.participants):
        groups[group_of_place(number, len(groups), design.seed or 0)].people.planned += 1
    key = people.c.id, people.c.outcome, trials.c.condition
    given = select(*key, func.min(trials.c.stimulus_id)).where(~trials.c.practice).group_by(*key)
    given = given.join_from(people, trials, people.c.id == trials.c.assignment_id)
    met: dict[tuple[int, str], dict] = defaultdict(dict)
    for id_, outcome, condition, stimulus_id in connection.execute(given):
        levels = design.levels(stimuli[stimulus_id], design.condition(condition))
        met[id_, outcome] |= {name: level for name, level in levels.items() if level is not None}
    for (_, outcome), levels in met.items():
        for group in islice((each for each in groups if agree(each.levels, levels)), 1):
            setattr(group.people, outcome, getattr(group.people, outcome) + 1)
    return groups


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


def by_condition(balance: Balance, factors: list[Factor]) -> dict[str, CellCounts]:
    """For each combination of levels, those of attributes included, by its label."""
    cells: dict[tuple, list[CellCounts]] = defaultdict(list)
    for row in balance.stimuli:
        for levels, cell in zip(balance.levels, row.cells, strict=True):
            cells[(*levels.items(), *row.levels.items())].append(cell)
    ordered = sorted(cells, key=lambda levels: level_ranks(factors, dict(levels)))
    return {describe_levels(dict(levels)): added_up(cells[levels]) for levels in ordered}
