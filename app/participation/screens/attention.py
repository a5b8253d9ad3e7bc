"""A question that says which option to choose. It tests neither memory nor skill."""

import random
from dataclasses import dataclass
from typing import Any

from app.design.language import Language, listed_options
from app.participation.screens.interface import Screen, Verdict, check_offered, parse_reply
from app.tasks.interface import Sent

ATTENTION = "attention-"
TOPICS = ("colour", "fruit", "day", "shape")


class _AttentionReply(Sent):
    chosen: str


@dataclass(frozen=True)
class AttentionCheck(Screen):
    kind = "attention"
    question: str
    options: list[str]
    wanted: str

    def describe(self) -> dict[str, Any]:
        return {"question": self.question, "options": self.options}

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        chosen = parse_reply(_AttentionReply, reply).chosen
        check_offered(chosen, self.options, self.question)
        return Verdict({"asked_for": self.wanted, "chosen": chosen}, chosen == self.wanted)

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        return {"chosen": self.wanted}


def attention_checks(
    count: int, language: Language, *, practice: int, trials: int, seed: int
) -> list[AttentionCheck]:
    """One in each of `count` equal stretches of the real trials, after the first of them."""
    # A separate random stream, because the plain seed already orders the trials.
    rng, gaps = random.Random(f"attention {seed}"), trials - 1
    checks = []
    for index in range(count):
        start, end = gaps * index // count, gaps * (index + 1) // count
        before = practice + 1 + rng.randrange(start, max(end, start + 1))
        topic = f"attention_{rng.choice(TOPICS)}"
        options = listed_options(language.say(f"{topic}_options"))
        wanted = rng.choice(options)
        question = language.say("attention_question", topic=language.say(topic), option=wanted)
        checks.append(AttentionCheck(f"{ATTENTION}{index + 1}", before, question, options, wanted))
    return checks
