"""Limits on how often somebody may ask. They live in memory, so no address is stored."""

import time

from cachetools import LRUCache

from app.web.errors import ThrottledError

CALLERS_IN_MEMORY = 50_000


class RateLimit:
    """Allows `burst` requests at once, and `per_second` for ever. For the event loop's thread."""

    def __init__(self, *, burst: int, per_second: float) -> None:
        self._cost = 1 / per_second
        self._most_debt = burst / per_second
        self._paid_until: LRUCache[str, float] = LRUCache(CALLERS_IN_MEMORY)

    def check(self, caller: str) -> None:
        moment = time.monotonic()
        debt = max(self._paid_until.get(caller, moment) - moment, 0) + self._cost
        if debt > self._most_debt:
            raise ThrottledError("Too many requests. Please wait a moment.")
        self._paid_until[caller] = moment + debt
