"""What a previewed HIT shows."""

from fastapi import APIRouter
from pydantic import BaseModel

from app.participation.links import follow_link
from app.web.dependencies import Db
from app.web.markdown import render_markdown

router = APIRouter(tags=["participants"])


class Instructions(BaseModel):
    heading: str
    html: str


@router.get("/s/{key}/instructions")
def instructions(database: Db, key: str) -> Instructions:
    """For somebody who has not accepted the HIT yet. It reserves nothing."""
    design = follow_link(database, key)[0].design
    text = design.procedure.instructions or design.task_type.instructions(design)
    return Instructions(heading=design.heading, html=render_markdown(text))
