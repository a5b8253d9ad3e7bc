"""Pictures for staff to look at, drawn without crowding out participants' requests."""

import io
from collections.abc import Callable
from typing import TypeVar

import anyio
from fastapi import Request

from flaplab.pictures import open_photograph

SMALL, LARGE = 320, 1600  # the longer side, in pixels

Drawn = TypeVar("Drawn")


def shrunk_jpeg(content: bytes, side: int) -> bytes:
    photograph = open_photograph(content, enough=side)
    photograph.thumbnail((side, side))
    file = io.BytesIO()
    photograph.save(file, "JPEG", quality=85)
    return file.getvalue()


async def one_at_a_time(request: Request, draw: Callable[[], Drawn]) -> Drawn:
    """A page of thumbnails would otherwise take every core, and the threads that reveals need."""
    state = request.app.state
    if not hasattr(state, "staff_drawing"):
        state.staff_drawing = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(draw, limiter=state.staff_drawing)
