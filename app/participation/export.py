"""Questionnaire answers and sizes in degrees, in the export."""

from functools import partial
from typing import Any

from sqlalchemy import Connection, exists, select

from app.design.procedure import Question, QuestionKind
from app.design.study import Design
from app.participation.screens.calibration import CALIBRATION, degrees
from app.participation.screens.questionnaire import QUESTIONNAIRE
from app.records.plans import Plan
from app.records.studies import stimuli_by_id
from app.records.tables.participation import (
    answered_trials,
    assignments,
    responses,
    screen_replies,
    trials,
)
from app.records.tables.quality import EventKind, events
from app.trials.sheets import Column, Extra, Scope

_DISTANCE = Column("viewing_distance_mm", "number", "From the eye to the screen, as calibrated")
_DEGREES = (
    Column("frame_width_deg", "number", "The frame's width in degrees of visual angle"),
    Column("frame_height_deg", "number", "The frame's height in degrees of visual angle"),
    Column("circle_diameter_deg", "number", "A revealed circle's diameter in degrees"),
)


def extra_columns(scope: Scope) -> list[Extra]:
    designs = {version.id: version.design for plan in scope.plans for version in plan.versions}
    extras = []
    if questions := _questions([designs[id_] for id_ in sorted(designs)]):
        columns = [_column(name, wordings) for name, wordings in questions.items()]
        extras.append(Extra("assignments", columns, partial(_answers, scope.connection, columns)))
    if any(design.procedure.calibration for design in designs.values()):
        plans = {version.id: plan for plan in scope.plans for version in plan.versions}
        extras.append(Extra("assignments", [_DISTANCE], partial(_distances, scope.connection)))
        extras.append(Extra("trials", _DEGREES, partial(_degrees, scope.connection, plans)))
    return extras


def _questions(designs: list[Design]) -> dict[str, list[Question]]:
    """Under each name, the question as each version asked it."""
    questions: dict[str, list[Question]] = {}
    for design in designs:
        for question in design.procedure.questionnaire:
            questions.setdefault(question.name, []).append(question)
    return questions


def _column(name: str, asked: list[Question]) -> Column:
    numeric = all(each.kind in (QuestionKind.NUMBER, QuestionKind.SCALE) for each in asked)
    wording = " / ".join(dict.fromkeys(each.question for each in asked))
    return Column(f"q_{name}", "number" if numeric else "text", f"Questionnaire: {wording}")


def _kept(connection: Connection, screen: str, ids: list[int]) -> dict[int, dict[str, Any]]:
    query = select(screen_replies.c.assignment_id, screen_replies.c.reply)
    query = query.filter_by(screen=screen, done=True).where(screen_replies.c.assignment_id.in_(ids))
    return dict(connection.execute(query).all())


def _answers(connection: Connection, columns: list[Column], ids: list[int]) -> dict[int, list[Any]]:
    def cell(reply: dict[str, Any], column: Column) -> Any:
        answer = reply.get(column.name.removeprefix("q_"))
        return None if answer is None else str(answer) if column.kind == "text" else float(answer)

    replies = _kept(connection, QUESTIONNAIRE, ids)
    return {id_: [cell(reply, column) for column in columns] for id_, reply in replies.items()}


def _distances(connection: Connection, ids: list[int]) -> dict[int, list[Any]]:
    replies = _kept(connection, CALIBRATION, ids)
    return {id_: [reply.get("distance_mm")] for id_, reply in replies.items()}


def _degrees(
    connection: Connection, plans: dict[int, Plan], ids: list[int]
) -> dict[int, list[Any]]:
    """Blank where the calibration was skipped or implausible, or was of another screen."""
    moved = exists().where(
        events.c.trial_id == trials.c.id, events.c.kind == EventKind.OTHER_SCREEN
    )
    query = answered_trials(
        *trials.c["id", "assignment_id", "stimulus_id", "condition"],
        *responses.c["display_width", "display_height", "pixel_ratio"],
        assignments.c.version_id,
        practice_too=True,
    ).join(assignments)
    rows = connection.execute(query.where(trials.c.assignment_id.in_(ids), ~moved)).all()
    measures = _kept(connection, CALIBRATION, ids)
    stimuli = stimuli_by_id(connection, list({row.stimulus_id for row in rows}))
    sizes = {}
    for id_, assignment_id, stimulus_id, condition, width, height, pixel_ratio, version_id in rows:
        if "distance_mm" not in (kept := measures.get(assignment_id, {})):
            continue
        plan, angle = plans[version_id], partial(degrees, kept, pixel_ratio=pixel_ratio)
        viewing = plan.design.condition(condition).viewing
        scale = width / viewing.frame_size(stimuli[stimulus_id].size)[0]
        circle = angle(2 * viewing.radius * scale) if plan.has_clicks else None
        sizes[id_] = [angle(width), angle(height), circle]
    return sizes
