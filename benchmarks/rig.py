"""A real server with a launched study, and participants who cost the machine little."""

import json
import os
import random
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from app.database.connection import Database
from app.maintenance.upgrading import open_database
from app.records.studies import Study
from app.resources import resource_folder
from benchmarks.wire import Wire
from tests.support.databases import PostgresCluster, postgres_programs
from tests.support.photographs import import_test_set
from tests.support.servers import ServerProcess, wait_until
from tests.support.studies import DISPLAY, launch, link

STATIC = resource_folder("static")
# As many scripts and styles as Chromium fetches before the first screen.
FILES = [
    f"/static/{path.relative_to(STATIC).as_posix()}"
    for folder in ("play", "tasks")
    for path in sorted((STATIC / folder).rglob("*.*"))
][:30]


@contextmanager
def postgres_cluster() -> Iterator[PostgresCluster]:
    cluster = PostgresCluster(postgres_programs())
    cluster.start()
    try:
        yield cluster
    finally:
        cluster.kill()
        shutil.rmtree(cluster.folder)


@dataclass
class Rig:
    database: Database
    server: ServerProcess

    def launch(self, **fields: Any) -> tuple[Study, str]:
        study = launch(self.database, viewing={}, **fields)
        return study, link(self.database, study)

    def wait_for_pictures(self, count: int) -> None:
        folder = self.database.settings.cache_folder / "frames"
        wait_until(lambda: len(list(folder.glob("*.blurred.webp"))) >= count, seconds=600)

    @property
    def cpu_seconds(self) -> float:
        return sum(psutil.Process(self.server.process.pid).cpu_times()[:2])

    @property
    def megabytes(self) -> float:
        return psutil.Process(self.server.process.pid).memory_info().rss / 1e6


@contextmanager
def rig(
    cluster: PostgresCluster | None, *, photographs: int, size: tuple[int, int] = (640, 480)
) -> Iterator[Rig]:
    """On made-up, grainy photographs. SQLite if there is no cluster."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FLAPLAB_HOME"] = str(Path(folder, "home"))
        os.environ["FLAPLAB_DATABASE_URL"] = cluster.create_database() if cluster else ""
        database = open_database()
        import_test_set(database, photographs=photographs, size=size)
        server = ServerProcess()
        server.start()
        try:
            yield Rig(database, server)
        finally:
            server.process.terminate()  # its background processes then end before the folder goes
            server.process.wait()
            database.close()


class Participant:
    """Sends what the page sends."""

    def __init__(self, port: int) -> None:
        self.wire = Wire(port)

    async def enter(self, path: str) -> None:
        send = self.wire.send
        await send("GET", path)
        token = json.loads(await send("POST", path, {"secret": secrets.token_hex(16)}))["token"]
        self.api = f"/api/play/{token}"
        await send("GET", f"/play/{token}")
        for file in FILES:
            await send("GET", file)
        self.trials = json.loads(await send("GET", f"{self.api}/trials"))["trials"]
        await send("GET", self.api)
        await send("PUT", f"{self.api}/screens/instructions/0", {})

    async def load_picture(self, position: int) -> None:
        await self.wire.send("GET", f"{self.api}/trials/{position}/picture")

    async def click(self, position: int, index: int) -> None:
        click = {"x": 20 + 45 * index, "y": random.randrange(400), "time_ms": 900.5 * (index + 1)}
        await self.wire.send("PUT", f"{self.api}/trials/{position}/actions/{index}", click)

    async def answer(self, position: int) -> None:
        delays = [31.5] * self.trials[position]["clicks"]
        answer = random.choice(["dog", "cup", "a bicycle", "knives", "clok"])
        fields = {"answer": answer, "rt_ms": 5321.5, "reveal_ms": delays, **DISPLAY}
        await self.wire.send("PUT", f"{self.api}/trials/{position}/response", fields)

    async def play(self, position: int) -> None:
        await self.load_picture(position)
        for index in range(self.trials[position]["clicks"]):
            await self.click(position, index)
        await self.answer(position)
