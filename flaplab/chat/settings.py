"""Everything that decides what a chat model replies, and so everything that a study pins."""

import hashlib
import json
import re
from string import Template
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

MAX_CALLS = 10_000
PLACEHOLDERS = {
    "click": {"width", "height", "spacing", "earlier"},
    "visible": {"width", "height", "box"},
    "choice": {"options"},
    "rating": {"width", "height", "category"},
}
# What Flaplab itself sends, and what would make a reply unreadable or put a key into a card.
_NOT_A_SETTING = re.compile(
    r"model|messages|stream|n|temperature|max_(new_|completion_)tokens|(api[-_]?)?key|authorization"
)


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Prompts(_Settings):
    """The questions that follow the participant's instructions and the picture."""

    click: str = (
        "The picture is $width pixels wide and $height high. x runs from the left, y from the top. "
        "Your clicks so far: $earlier. Where do you click next, at least $spacing pixels from "
        "those? Reply with (x, y) in pixels and nothing else."
    )
    hidden: str = "What is the hidden object?"
    visible: str = (
        "The picture is $width pixels wide and $height high. What is the object in the box "
        "$box, given as [left, top, right, bottom]?"
    )
    typed: str = "Answer the question using a single word or phrase."
    choice: str = "Reply with one of these and nothing else: $options."
    rating: str = (
        "The picture is $width pixels wide and $height high, counted from the left and the top. "
        "Rate this object: $category. Its likelihood runs from 0, very unlikely, to 1, very "
        'likely. Reply with nothing but {"likelihood": number, "box": [left, top, right, bottom]}, '
        "with the box in pixels, or null if the likelihood is 0."
    )

    @field_validator("*")
    @classmethod
    def _can_be_filled(cls, text: str, info: ValidationInfo) -> str:
        known, template = PLACEHOLDERS.get(info.field_name or "", set()), Template(text)
        if not template.is_valid() or set(template.get_identifiers()) - known:
            names = ", ".join(f"${name}" for name in sorted(known)) or "none"
            raise ValueError(f"its placeholders are {names}. Write $$ for a dollar sign")
        return text

    def filled(self, name: str, **values: object) -> str:
        return Template(getattr(self, name)).substitute(values)


class Chat(_Settings):
    model: str = Field(min_length=1, description="Its id at the endpoint or the hub, or its folder")
    endpoint: str | None = Field(None, description="None for a model that runs on the worker")
    revision: str = Field("", description="The hub's commit, or the SHA-256 of a folder")
    temperature: float = Field(0, ge=0, le=2)
    max_tokens: int = Field(200, ge=1, le=100_000)
    settings: dict[str, Any] = Field({}, description="Further sampling settings")
    split_pictures: bool = Field(False, description="Let a hub model cut the frame into tiles")
    prompts: Prompts = Prompts()
    # These change no reply.
    key_env: str | None = Field(None, description="The environment variable that holds the key")
    parallel: int = Field(8, ge=1, le=64, description="Calls to an endpoint at one time")
    timeout: float = Field(120, gt=0, le=3600, description="Seconds to wait for a reply")

    @field_validator("endpoint")
    @classmethod
    def _plain_address(cls, endpoint: str | None) -> str | None:
        if endpoint is None:
            return None
        parts = urlsplit(endpoint.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it must look like https://api.example.org/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "the address is stored and printed, so it may hold no password and no query. "
                "Put the key into an environment variable, and name that with --key-env"
            )
        return parts.geturl().rstrip("/").removesuffix("/chat/completions")

    @field_validator("key_env")
    @classmethod
    def _a_name_not_a_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
            raise ValueError("give the variable's name in capitals, such as MY_KEY, not the key")
        return name

    @field_validator("settings")
    @classmethod
    def _only_sampling(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if taken := [name for name in settings if _NOT_A_SETTING.fullmatch(name.lower())]:
            raise ValueError(f"{taken[0]} cannot be set in this way")
        return settings

    @model_validator(mode="after")
    def _suits_the_place(self) -> Self:
        if self.key_env and not self.endpoint:
            raise ValueError("key_env: only an endpoint takes a key")
        if self.split_pictures and self.endpoint:
            raise ValueError("split_pictures: an endpoint decides that for itself")
        return self

    @property
    def sha256(self) -> str:
        """Stands where a network has the hash of its weights."""
        pinned = self.model_dump(exclude={"key_env", "parallel", "timeout"})
        pinned["temperature"] = float(self.temperature)
        return hashlib.sha256(json.dumps(pinned, sort_keys=True).encode()).hexdigest()
