"""Streams a live page's changes. However many watch, each view is drawn once for all."""

import asyncio
import json
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

from cachetools import LRUCache
from fastapi import Request
from fastapi.responses import StreamingResponse
from sqlalchemy.exc import OperationalError

from app.database.connection import Database
from app.web.processes import BackgroundProcess
from flaplab.errors import InputError

# The browser then connects again, which checks its login afresh.
STREAM_SECONDS = 30

Asked = tuple[tuple[str, Any], ...]  # the job's arguments


class Watchers:
    def __init__(
        self,
        database: Database,
        process: BackgroundProcess,
        job: Callable[..., dict[str, str]],
        *,
        rest: tuple[float, float],
    ) -> None:
        """`job` gives HTML by element id. `rest` is the least and the most seconds between jobs."""
        self._run = partial(process.run, job, database)
        self._rest = rest
        self._asked: LRUCache[Asked, asyncio.Task[dict[str, str]]] = LRUCache(64)
        self._rested_at = 0.0
        self._closing = False
        self._close_with_server()

    def stream(self, request: Request, **arguments: Any) -> StreamingResponse:
        """A client that did not ask for a stream gets the first event alone."""
        seconds = STREAM_SECONDS if "text/event-stream" in request.headers.get("accept", "") else 0
        return StreamingResponse(
            self._events(tuple(arguments.items()), seconds),
            media_type="text/event-stream",
            headers={"X-Accel-Buffering": "no"},  # or nginx holds events back
        )

    def _close_with_server(self) -> None:
        """uvicorn waits for open streams before it tells the app to stop, and then logs errors."""
        if threading.current_thread() is not threading.main_thread():
            return
        for number in signal.SIGINT, signal.SIGTERM:
            if callable(uvicorns := signal.getsignal(number)):
                signal.signal(number, partial(self._close, uvicorns))

    def _close(self, then: Callable[..., object], *signalled: object) -> None:
        self._closing = True
        then(*signalled)

    async def _view(self, asked: Asked) -> dict[str, str]:
        """The next view, which everyone who waits for it shares."""
        if asked not in self._asked or self._asked[asked].done():
            self._asked[asked] = asyncio.create_task(self._ask(asked))
        return await asyncio.shield(self._asked[asked])

    async def _ask(self, asked: Asked) -> dict[str, str]:
        await asyncio.sleep(self._rested_at - time.monotonic())
        if self._closing:
            return {}
        began = time.monotonic()
        parts = await self._run(**dict(asked))
        # Resting as long as the redraw took leaves participants half of that core.
        worked = time.monotonic() - began
        self._rested_at = began + worked + min(max(worked, self._rest[0]), self._rest[1])
        return parts

    async def _events(self, asked: Asked, seconds: float) -> AsyncIterator[str]:
        """Server-sent events: every part at first, and then each part that has changed."""
        yield "retry: 200\n\n"
        ends = time.monotonic() + seconds
        shown: dict[str, str] = {}
        while not self._closing and (not shown or time.monotonic() < ends):
            try:
                parts = await self._view(asked)
            except (InputError, OperationalError):
                return  # the browser connects again, and that request is told what is wrong
            if news := {id_: html for id_, html in parts.items() if html != shown.get(id_)}:
                yield f"data: {json.dumps(news)}\n\n"
            shown = parts
