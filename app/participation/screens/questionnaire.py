"""A few questions after the last trial."""

import math
import random
from dataclasses import dataclass
from typing import Any

from app.design.procedure import Question, QuestionKind
from app.participation.screens.interface import Screen, Verdict, check_offered, parse_reply
from app.tasks.interface import Sent
from flaplab.errors import InputError

QUESTIONNAIRE = "questionnaire"
LONGEST_TEXT = 2000

Answer = str | float | None


class _QuestionnaireReply(Sent):
    answers: dict[str, Answer]


@dataclass(frozen=True)
class Questionnaire(Screen):
    kind = "questionnaire"
    questions: tuple[Question, ...]

    def describe(self) -> dict[str, Any]:
        return {
            "longest_text": LONGEST_TEXT,
            "questions": [
                each.model_dump(mode="json") | {"options": _options(each)}
                for each in self.questions
            ],
        }

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        answers = parse_reply(_QuestionnaireReply, reply).answers
        if answers.keys() - {each.name for each in self.questions}:
            raise InputError("answers: one of them belongs to no question")
        return Verdict({each.name: _kept(each, answers.get(each.name)) for each in self.questions})

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        return {"answers": {each.name: _made_up(each, rng) for each in self.questions}}


def _options(asked: Question) -> list[Any]:
    return list(asked.points if asked.kind == QuestionKind.SCALE else asked.options)


def _kept(asked: Question, answer: Answer) -> Answer:
    if isinstance(answer, str):
        # Neither NUL nor half of a surrogate pair can be stored or exported.
        answer = answer.replace("\0", "").encode(errors="ignore").decode().strip() or None
    if answer is None:
        if asked.required:
            raise InputError(f"“{asked.question}” needs an answer")
        return None
    if options := _options(asked):
        check_offered(answer, options, asked.question)
    elif asked.kind == QuestionKind.NUMBER:
        lowest = -math.inf if asked.minimum is None else asked.minimum
        highest = math.inf if asked.maximum is None else asked.maximum
        if isinstance(answer, str) or not lowest <= answer <= highest:
            raise InputError(f"“{asked.question}” needs a number from {lowest} to {highest}")
    elif not isinstance(answer, str) or len(answer) > LONGEST_TEXT:
        raise InputError(f"“{asked.question}” needs text of at most {LONGEST_TEXT:,} characters")
    return int(answer) if isinstance(answer, float) and answer.is_integer() else answer


def _made_up(asked: Question, rng: random.Random) -> Answer:
    if options := _options(asked):
        return rng.choice(options)
    if asked.kind == QuestionKind.TEXT:
        return "simulated"
    bounds = [bound for bound in (asked.minimum, asked.maximum) if bound is not None] or [0, 100]
    return rng.randint(bounds[0], bounds[-1])
