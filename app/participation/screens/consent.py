"""Asks for consent. Declining ends the assignment, which frees its place."""

import random
from dataclasses import dataclass
from typing import Any

from app.participation.screens.interface import Screen, Verdict, parse_reply
from app.records.tables.participation import Status
from app.tasks.interface import Sent
from app.web.markdown import render_markdown


class _ConsentReply(Sent):
    agreed: bool


@dataclass(frozen=True)
class Consent(Screen):
    kind = "consent"
    text: str

    def describe(self) -> dict[str, Any]:
        return {"html": render_markdown(self.text)}

    def judge(self, reply: dict[str, Any], attempt: int) -> Verdict:
        agreed = parse_reply(_ConsentReply, reply).agreed
        return Verdict({"agreed": agreed}, ends_as=None if agreed else Status.DECLINED)

    def simulate(self, rng: random.Random) -> dict[str, Any]:
        return {"agreed": True}
