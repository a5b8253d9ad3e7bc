"""Processes that do the heavy work, so that it takes neither the server's time nor its lock."""

import asyncio
import importlib
import math
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from app.database.connection import Database
from app.memory import collect_garbage_rarely
from app.settings import Settings
from flaplab.errors import ConflictError

P = ParamSpec("P")
Result = TypeVar("Result")

_idle_since = math.inf  # in a background process, when its last job ended


class BackgroundProcess:
    """One process at low priority, started by a job. It ends with the server, or when idle."""

    def __init__(self, idle_seconds: float = 600) -> None:
        self._idle_seconds = idle_seconds
        self._pool: ProcessPoolExecutor | None = None

    async def run(
        self,
        job: Callable[Concatenate[Database, P], Result],
        database: Database,
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Result:
        place = database.settings.home, database.settings.database_url
        for _ in range(2):  # the process may have ended since its last job
            pool = self._started()
            try:
                return await asyncio.wrap_future(pool.submit(_run, job, place, args, kwargs))
            except BrokenProcessPool:
                if self._pool is pool:
                    self._pool = None
        raise ConflictError("The process that prepares results stopped. Is memory short?")

    def preload(self, module: str) -> None:
        self._started().submit(_import, module)

    def _started(self) -> ProcessPoolExecutor:
        spawn = multiprocessing.get_context("spawn")
        self._pool = self._pool or ProcessPoolExecutor(1, spawn, _set_up, (self._idle_seconds,))
        return self._pool


class RemoteModule:
    """Stands for a module of jobs that only a background process imports.

    Without pandas and matplotlib, the server starts 0.7 s sooner and takes 100 MB less.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, function: str) -> Callable[..., Any]:
        return partial(_call, self._name, function)


# Apart, so that a long export holds up no analysis, and neither holds up a live page.
for_live = BackgroundProcess(idle_seconds=math.inf)
for_analyses, for_files, for_review = BackgroundProcess(), BackgroundProcess(), BackgroundProcess()


def _set_up(idle_seconds: float) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # after participants, before the models
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it without a traceback
    warnings.filterwarnings("ignore", "Glyph .* missing")  # on a page, the browser draws the text
    collect_garbage_rarely()
    threading.Thread(target=_end_when_unused, args=[idle_seconds], daemon=True).start()


def _end_when_unused(idle_seconds: float) -> None:
    server = multiprocessing.parent_process()
    while server and server.is_alive() and time.monotonic() - _idle_since < idle_seconds:
        server.join(1)
    os._exit(0)


def _run(job: Callable[..., Any], place: tuple[Path, str | None], args: Any, kwargs: Any) -> Any:
    global _idle_since
    _idle_since = math.inf
    try:
        return job(_database(*place), *args, **kwargs)
    finally:
        _idle_since = time.monotonic()


def _import(module: str) -> None:
    importlib.import_module(module)


def _call(module: str, function: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(importlib.import_module(module), function)(*args, **kwargs)


@lru_cache(2)
def _database(home: Path, url: str | None) -> Database:
    return Database(Settings(home=home, database_url=url))
