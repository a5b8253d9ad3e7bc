"""A page of text with one button."""

from dataclasses import dataclass
from typing import Any

from app.participation.screens.interface import Screen
from app.web.markdown import render_markdown


@dataclass(frozen=True)
class Notice(Screen):
    kind = "notice"
    heading: str
    text: str
    button: str

    def describe(self) -> dict[str, Any]:
        return {"heading": self.heading, "html": render_markdown(self.text), "button": self.button}
