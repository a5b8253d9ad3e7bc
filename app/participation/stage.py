"""What one server process keeps for its participants."""

import asyncio
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from cachetools import TTLCache
from fastapi import Depends, Header, Request
from sqlalchemy import select

from app.database.batching import Batcher
from app.database.connection import Database
from app.database.keys import digest
from app.participation.entry import Visitor, admit_all
from app.participation.frames import Frames, NotRenderedError
from app.participation.links import follow_link
from app.participation.saving import Save, Saved, save_all
from app.participation.scripts import Script, Scripts
from app.participation.tables import assignments
from app.recruiting.door import identify
from app.studies.records import Study
from app.studies.tables import Mode
from app.web.dependencies import Db
from app.web.errors import ForbiddenError
from app.web.rates import RateLimit

RENDERERS = min(max((os.cpu_count() or 1) - 1, 1), 8)  # one core is left for saves


class Stage:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.frames = Frames(database)
        self._kept_frames = Frames(database, kept_only=True)
        self._renderer = ThreadPoolExecutor(RENDERERS, "render")
        self._scripts = Scripts(database)
        # Only for the entry page's title. Who is let in is decided afresh each time.
        self.recent_links: TTLCache[str, tuple[Study, Mode]] = TTLCache(100, ttl=1)
        self._entries: Batcher[Visitor, str] = Batcher(partial(admit_all, database))
        self.saves: Batcher[Save, Saved] = Batcher(partial(save_all, database))
        self._door = ThreadPoolExecutor(40, thread_name_prefix="door")  # recruiters may be slow
        # A whole lecture hall may come from one address.
        self.entry_rate = RateLimit(burst=2000, per_second=20)
        self._play_rate = RateLimit(burst=5000, per_second=100)

    async def admit(self, key: str, parameters: Mapping[str, str], secret: str) -> str:
        """The token of somebody who has opened a study's link."""

        def visitor() -> Visitor:
            study, mode = follow_link(self.database, key)
            return Visitor(study, mode, identify(self.database, study, mode, parameters), secret)

        return await self._entries.submit(await asyncio.wrap_future(self._door.submit(visitor)))

    async def script(self, token: str) -> Script:
        script = await self._scripts.get(token)
        self._play_rate.check(token)
        return script

    async def png(self, make: Callable[[Frames], bytes]) -> bytes:
        """Kept frames cost less than a thread would. Others wait their turn for a core."""
        try:
            return make(self._kept_frames)
        except NotRenderedError:
            return await asyncio.wrap_future(self._renderer.submit(make, self.frames))


def stage_of(request: Request) -> Stage:
    return request.app.state.stage


async def _script(request: Request, token: str) -> Script:
    return await stage_of(request).script(token)


TokenScript = Annotated[Script, Depends(_script)]


def _owned_script(database: Db, script: TokenScript, x_secret: Annotated[str, Header()]) -> Script:
    """A recruiter id leads to the token, so reading or removing answers takes more than that."""
    with database.read() as connection:
        owner = connection.scalar(select(assignments.c.owner).filter_by(id=script.assignment_id))
    if owner != digest(x_secret):
        raise ForbiddenError("This works only in the browser in which you started the study.")
    return script


OwnedScript = Annotated[Script, Depends(_owned_script)]
