"""Processes that do the heavy work, so that it takes neither the server's time nor its lock."""

import asyncio
import multiprocessing
import os
import pkgutil
import signal
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy.exc import OperationalError

from app.database.connection import Database
from app.memory import importing
from app.settings import Settings
from flaplab.errors import ConflictError, InputError

IDLE_SECONDS = 600
LIVE_VIEW = "app.results.live:view"


class Helper:
    """One process at low priority, started by a job. It ends with the server, or when idle."""

    def __init__(self, idle_seconds: float | None) -> None:
        self._idle_seconds = idle_seconds
        self._turns = ThreadPoolExecutor(1, thread_name_prefix="helper")
        self._pipe: Any = None

    async def run(self, job: str, database: Database, /, **arguments: Any) -> Any:
        """`job` is `module:function`, named so that the server never imports it."""
        call = job, database.settings.home, database.settings.database_url, arguments
        outcome = await asyncio.wrap_future(self._turns.submit(self._ask, call))
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def start_for(self, job: str) -> None:
        """Start now, and import what the job needs, while the server is still starting too."""
        self._start(job)

    def _ask(self, call: tuple[Any, ...]) -> Any:
        # An earlier process may have ended since its last job, which earns one more try.
        for fresh in [True] if self._pipe is None else [False, True]:
            if fresh:
                self._start()
            with suppress(EOFError, OSError):
                self._pipe.send(call)
                return self._pipe.recv()
        return ConflictError("The process that prepares results stopped. Is memory short?")

    def _start(self, *jobs: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        with theirs:
            context.Process(
                target=_serve, args=(theirs, self._idle_seconds, jobs), daemon=True
            ).start()


# Apart, so that a long export holds up no analysis, and neither holds up a live page.
for_live, for_analyses, for_files = Helper(None), Helper(IDLE_SECONDS), Helper(IDLE_SECONDS)
for_review = Helper(IDLE_SECONDS)


def _serve(pipe: Any, idle_seconds: float | None, jobs: tuple[str, ...]) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # after participants, before the models
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it without a traceback
    warnings.filterwarnings("ignore", "Glyph .* missing")  # on a page, the browser draws the text
    for job in jobs:
        _function(job)
    with suppress(EOFError, OSError):
        while pipe.poll(idle_seconds):
            pipe.send(_outcome(*pipe.recv()))


def _outcome(job: str, home: Path, url: str | None, arguments: dict[str, Any]) -> Any:
    try:
        return _function(job)(_database(home, url), **arguments)
    except (InputError, OperationalError) as error:  # the server has a reply for each
        return error
    except Exception:
        return RuntimeError(f"{job} failed in its helper process:\n{traceback.format_exc()}")


@lru_cache
def _function(job: str) -> Callable[..., Any]:
    with importing():
        return pkgutil.resolve_name(job)


@lru_cache(2)
def _database(home: Path, url: str | None) -> Database:
    return Database(Settings(home=home, database_url=url))
