"""All that is known of one participant."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from app.design.study import Design
from app.quality.flags import designs_of, flag_answers, read_events
from app.quality.listing import Participant, read_participants
from app.records.studies import stimuli_by_id
from app.records.tables.participation import (
    answered_trials,
    assignments,
    responses,
    screen_replies,
    trials,
    withdrawals,
)
from app.records.tables.quality import exclusions
from app.records.tables.studies import versions
from app.tasks.factors import Levels
from app.trials.scoring.scorer import load_scorer


class ExclusionDecision(BaseModel):
    excluded: bool
    reason: str
    actor: str | None = Field(description="Null for a rule of the design")
    at: datetime


class ScreenReply(BaseModel):
    screen: str
    attempt: int
    reply: dict[str, Any]
    passed: bool | None
    stored_at: datetime


class PlayedTrial(BaseModel):
    id: int
    position: int
    practice: bool
    stimulus: str
    category: str | None
    condition: int
    levels: Levels = Field(description="Of each factor")
    answer: str
    correct: bool | None
    rt_ms: float
    flags: list[str] = Field(
        description="Of fast, repeated, empty, resumed, interrupted, other_screen"
    )
    focus_losses: int
    away_ms: float
    pastes: int


class ParticipantDetails(Participant):
    erased: bool
    decisions: list[ExclusionDecision]
    screens: list[ScreenReply]
    trials: list[PlayedTrial]


def read_details(
    connection: Connection, assignment_id: int, *, identified: bool
) -> ParticipantDetails:
    [participant] = read_participants(connection, [assignment_id], identified)
    own = {"assignment_id": assignment_id}
    decisions = select(exclusions).filter_by(**own).order_by(exclusions.c.id)
    replies = select(screen_replies).filter_by(**own).order_by(screen_replies.c.stored_at)
    design = designs_of(connection, [assignment_id])[assignment_id]
    return ParticipantDetails(
        **dict(participant),
        erased=bool(connection.scalar(select(withdrawals.c.erased).filter_by(**own))),
        decisions=[ExclusionDecision(**row._asdict()) for row in connection.execute(decisions)],
        screens=[ScreenReply(**row._asdict()) for row in connection.execute(replies)],
        trials=_trials(connection, assignment_id, design),
    )


def _trials(connection: Connection, assignment_id: int, design: Design) -> list[PlayedTrial]:
    own = trials.c.assignment_id == assignment_id
    answered = answered_trials(
        trials, *responses.c["answer", "rt_ms", "resumed", "details"], practice_too=True
    )
    rows = connection.execute(answered.where(own).order_by(trials.c.position)).all()
    stimuli = stimuli_by_id(connection, [row.stimulus_id for row in rows])
    flagged = {each.trial_id: each for each in flag_answers(connection, {assignment_id: design})}
    logged = read_events(connection, own)
    plan = select(versions.c.plan_id).join(assignments).where(assignments.c.id == assignment_id)
    given = [
        (row.stimulus_id, row.answer, row.condition) for row in rows if design.task_type.has_target
    ]
    right = load_scorer(connection, connection.scalars(plan).one()).are_right(connection, given)
    played = []
    for row in rows:
        stimulus, noticed = stimuli[row.stimulus_id], logged[row.id]
        signs = flagged[row.id]._asdict() if row.id in flagged else {}
        signs |= {"resumed": row.resumed, "other_screen": bool(noticed.other_screen)}
        signs["interrupted"] = row.details.get("interrupted")
        played.append(
            PlayedTrial(
                **row._asdict(),
                **noticed._asdict(),
                stimulus=stimulus.name,
                category=stimulus.category,
                levels=design.levels(stimulus, design.condition(row.condition)),
                correct=right.get((stimulus.id, row.answer, row.condition)),
                flags=[name for name, raised in signs.items() if raised is True],
            )
        )
    return played
