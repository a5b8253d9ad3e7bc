from typing import Annotated

from fastapi import APIRouter, Path

from app.participation.runtime import TokenSchedule
from app.quality.events import Event, store_event
from app.web.dependencies import Db

router = APIRouter(tags=["participants"])

Key = Annotated[str, Path(pattern=r"^[0-9a-z]{1,32}$", description="Drawn by the browser")]


@router.put("/api/play/{token}/trials/{position}/events/{key}", status_code=204)
def save_event(
    database: Db, schedule: TokenSchedule, position: int, key: Key, event: Event
) -> None:
    """Log a loss of focus, a paste or a change of screen. What was pasted is never sent."""
    store_event(database, schedule, position=position, key=key, event=event)
