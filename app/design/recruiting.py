"""The part of a study file that says where participants come from. It holds no secret."""

from typing import Annotated, Literal

from pydantic import Field

from app.tasks.sections import ANY_CASE, Markdown, Section

RecruiterName = Literal["link", "single_use", "prolific", "sona", "connect", "mturk"]
Money = Annotated[float, Field(ge=0, le=1000, multiple_of=0.01)]


class Recruiting(Section):
    """Where participants come from, and what they are paid."""

    recruiter: Annotated[RecruiterName, ANY_CASE] = Field(
        "link", description="Where participants come from"
    )
    reward: Money = Field(0, description="Pay for finishing, such as 2.50")
    bonus: Money = Field(0, description="A bonus for everybody who finishes")
    bonus_per_correct: Money = Field(0, description="A further bonus for each correct answer")
    minutes: int = Field(10, ge=1, le=600, description="How long Prolific says the study takes")
    description: Markdown = Field(
        "", description="What Prolific lists. Leave empty for the instructions"
    )
