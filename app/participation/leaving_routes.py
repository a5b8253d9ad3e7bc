from fastapi import APIRouter

from app.participation.leaving import withdraw
from app.participation.runtime import OwnedSchedule
from app.web.dependencies import Db

router = APIRouter(tags=["participants"])


@router.post("/api/play/{token}/withdraw", status_code=204)
def withdraw_from_study(database: Db, schedule: OwnedSchedule) -> None:
    """Delete every answer for good. `X-Secret` is that of the browser that entered."""
    withdraw(database, schedule.assignment_id)
