"""What a previewed HIT shows."""

from fastapi import APIRouter
from pydantic import BaseModel

from app.studies.records import find_link
from app.web.dependencies import Db
from app.web.markdown import render_markdown

router = APIRouter(tags=["participants"])


class Instructions(BaseModel):
    heading: str
    html: str


@router.get("/s/{key}/instructions")
def instructions(database: Db, key: str) -> Instructions:
    """For somebody who has not accepted the HIT yet. It reserves nothing."""
    with database.read() as connection:
        design = find_link(connection, key)[0].design
    text = design.procedure.instructions or design.rules.instructions(design)
    return Instructions(heading=design.heading, html=render_markdown(text))
