"""The part of a study file that states the exclusion rules."""

from typing import Any

from pydantic import Field

from app.tasks.sections import Section


def _count(what: str) -> Any:
    return Field(None, ge=1, le=1000, description=f"Exclude at this many {what}, or more")


def _percent(what: str) -> Any:
    return Field(
        None, ge=1, le=100, description=f"Exclude when at least this percentage of answers {what}"
    )


class ExclusionRules(Section):
    """Rules that exclude a finished assignment from the analysis and reopen its place."""

    failed_attention_checks: int | None = _count("failed attention checks")
    focus_losses: int | None = _count("departures from the window during trials")
    pastes: int | None = _count("pastes during trials")
    fast_percent: int | None = _percent("are very fast")
    repeated_percent: int | None = _percent("repeat the one before, for another kind of object")
    empty_percent: int | None = _percent("have no letter or digit")
    fast_ms: int = Field(
        500,
        ge=0,
        le=60_000,
        description="An answer is very fast within this many milliseconds of the last click, "
        "or of the picture if there are no clicks",
    )
