"""A question that says which option to choose. It tests neither memory nor skill."""

import random
from dataclasses import dataclass
from typing import Any

from app.participation.screens.interface import Screen, Verdict, check_offered, parse_reply
from app.tasks.interface import Sent

ATTENTION = "attention-"
TOPICS = {
    "colour": ("Red", "Green", "Blue", "Yellow", "Purple"),
    "fruit": ("Apple", "Banana", "Cherry", "Lemon", "Pear"),
    "day": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"),
    "shape": ("Circle", "Square", "Triangle", "Star", "Oval"),
}


class _AttentionReply(Sent):
    chosen: str


@dataclass(frozen=True)
class AttentionCheck(Screen):
    kind = "attention"
    topic: str
    wanted: str

    @property
    def question(self) -> str:
        return (
            f"This is an attention check. Please choose the {self.topic} “{self.wanted}” "
            "to show that you have read this."
        )

    def describe(self) -> dict[str, Any]:
        return {"question": self.question, "options": TOPICS[self.topic]}

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        chosen = parse_reply(_AttentionReply, reply).chosen
        check_offered(chosen, TOPICS[self.topic], self.question)
        return Verdict({"asked_for": self.wanted, "chosen": chosen}, chosen == self.wanted)

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        return {"chosen": self.wanted}


def attention_checks(count: int, *, practice: int, trials: int, seed: int) -> list[AttentionCheck]:
    """One in each of `count` equal stretches of the real trials, after the first of them."""
    # A separate random stream, because the plain seed already orders the trials.
    rng, gaps = random.Random(f"attention {seed}"), trials - 1
    checks = []
    for index in range(count):
        start, end = gaps * index // count, gaps * (index + 1) // count
        before = practice + 1 + rng.randrange(start, max(end, start + 1))
        topic = rng.choice(list(TOPICS))
        key = f"{ATTENTION}{index + 1}"
        checks.append(AttentionCheck(key, before, topic, rng.choice(TOPICS[topic])))
    return checks
