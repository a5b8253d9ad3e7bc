"""Group commit: requests that arrive during one transaction share the next one."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

LARGEST_BATCH = 500
# A commit costs as much as dozens of items, so under load a small batch waits this long for more.
GATHER_SECONDS = 0.012
SMALL_BATCH = 24


class Batcher(Generic[Item, Result]):
    """Runs `work` on a thread of its own. It returns a result or an error for each item."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Result | Exception]]) -> None:
        self._work = work
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="batch")

    async def submit(self, item: Item) -> Result:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting[:LARGEST_BATCH], self._waiting[LARGEST_BATCH:]
            items, began = [item for item, _ in batch], loop.time()
            try:
                outcomes = await loop.run_in_executor(self._thread, self._work, items)
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if future.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)
            if 1 < len(batch) + len(self._waiting) < SMALL_BATCH:
                await asyncio.sleep(began + GATHER_SECONDS - loop.time())
