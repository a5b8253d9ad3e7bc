"""Only a study that collects ratings has the tab."""

from typing import Annotated

from fastapi import Depends

from app.studies.choice import Choice, Chosen
from flaplab.errors import NotFoundError


def with_ratings(choice: Chosen) -> Choice:
    if (task := choice.plan.design.task) != "expectation":
        raise NotFoundError(f"{choice.study.name!r} has no ratings: its task is {task}.")
    return choice


Rated = Annotated[Choice, Depends(with_ratings)]
