"""Questions on the instructions, which stay at hand. Only the server knows the answers."""

import random
from dataclasses import dataclass
from typing import Any

from app.design.procedure import CheckQuestion
from app.participation.screens.interface import Screen, Verdict, check_offered, parse_reply
from app.records.tables.participation import Status
from app.tasks.interface import Sent
from app.web.markdown import render_markdown
from flaplab.errors import InputError

COMPREHENSION = "comprehension"
TRIES = 2


class _ComprehensionReply(Sent):
    answers: list[str]


@dataclass(frozen=True)
class Comprehension(Screen):
    kind = "comprehension"
    questions: tuple[CheckQuestion, ...]
    instructions: str

    def describe(self) -> dict[str, Any]:
        return {
            "html": render_markdown(self.instructions),
            "questions": [
                {"question": each.question, "options": each.options} for each in self.questions
            ],
        }

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        answers = parse_reply(_ComprehensionReply, reply).answers
        if len(answers) != len(self.questions):
            raise InputError(f"answers: give one for each of the {len(self.questions)} questions")
        for asked, answer in zip(self.questions, answers, strict=True):
            check_offered(answer, asked.options, asked.question)
        passed = all(map(CheckQuestion.accepts, self.questions, answers))
        out_of_tries = not passed and attempt + 1 == TRIES
        return Verdict(
            {f"question_{number}": answer for number, answer in enumerate(answers, 1)},
            passed,
            done=passed or out_of_tries,
            ends_as=Status.SCREENED_OUT if out_of_tries else None,
        )

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        return {"answers": [next(filter(each.accepts, each.options)) for each in self.questions]}
