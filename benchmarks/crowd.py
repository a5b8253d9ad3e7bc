"""Many people at once, while ClickNet's worker runs and a dashboard is open.

python -m benchmarks.crowd [--sqlite] [PEOPLE ...]
"""

import asyncio
import gc
import random
import sys
import time
from collections import Counter

import httpx
import numpy as np
import uvloop
from sqlalchemy import func, select

from app.records.tables.participation import assignments, trials
from app.records.tables.worker import plays, replays
from app.server.connections import allow_many_open_files
from benchmarks.rig import Participant, Rig, postgres_cluster, rig
from tests.support.servers import start_command, wait_until
from tests.support.studies import session_cookie

PHOTOGRAPHS = 573
ARRIVALS_A_SECOND = 40
SECONDS = 30
RUSH = 200


async def rush(ours: Rig) -> None:
    study, path = ours.launch(name="rush", participants=RUSH, trials=50)

    async def arrive(delay: float) -> float:
        await asyncio.sleep(delay)
        started = time.perf_counter()
        await Participant(ours.server.port).enter(path)
        return time.perf_counter() - started

    waits = await asyncio.gather(*(arrive(number / RUSH) for number in range(RUSH)))
    cells = select(trials.c.stimulus_id, trials.c.condition).join(assignments)
    with ours.database.read() as connection:
        fill = Counter(connection.execute(cells.where(assignments.c.study_id == study.id)))
    print(
        f"{RUSH} arrivals in one second: no error; the last was ready after {max(waits):.1f} s; "
        f"{len(fill)} of {PHOTOGRAPHS * 4} cells hold {min(fill.values())} to {max(fill.values())}"
    )


async def watch(ours: Rig, name: str, cookies: dict[str, str], updates: list[str]) -> None:
    async with httpx.AsyncClient(base_url=ours.server.url, cookies=cookies, timeout=60) as client:
        while True:
            headers = {"Accept": "text/event-stream"}
            async with client.stream("GET", f"/studies/{name}/events", headers=headers) as events:
                async for line in events.raise_for_status().aiter_lines():
                    if line.startswith("data:"):
                        updates.append(name)


def model_trials(ours: Rig) -> int:
    with ours.database.read() as connection:
        return sum(connection.scalar(select(func.count()).select_from(t)) for t in (plays, replays))


async def crowd(ours: Rig, people: int, cookies: dict[str, str]) -> None:
    name = f"crowd-{people}"
    _, path = ours.launch(name=name, participants=people, trials=50, models=["clicknet"])
    wait_until(lambda: model_trials(ours), seconds=600)
    delays: list[float] = []
    inside: list[Participant] = []

    async def person(delay: float) -> None:
        await asyncio.sleep(delay)
        own = Participant(ours.server.port)
        await own.enter(path)
        inside.append(own)
        for position, trial in enumerate(own.trials):
            await own.load_picture(position)
            for index in range(trial["clicks"]):
                await asyncio.sleep(random.uniform(1, 2))
                started = time.perf_counter()
                await own.click(position, index)
                delays.append(time.perf_counter() - started)
            await asyncio.sleep(random.uniform(1, 2))
            await own.answer(position)

    updates: list[str] = []
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(person(n / ARRIVALS_A_SECOND)) for n in range(people)]
        tasks.append(group.create_task(watch(ours, name, cookies, updates)))
        while len(inside) < people:
            await asyncio.sleep(0.1)
        await asyncio.sleep(3)
        arriving = np.percentile(delays, 99) * 1000
        delays.clear()
        updates.clear()
        cpu, played = ours.cpu_seconds, model_trials(ours)
        await asyncio.sleep(SECONDS)
        for task in tasks:
            task.cancel()
    median, p99 = np.percentile(delays, [50, 99]) * 1000
    print(
        f"{people} at once: click to reveal p50 {median:.0f} ms, p99 {p99:.0f} ms "
        f"({arriving:.0f} ms while they arrive), {len(delays):,} clicks; "
        f"server {(ours.cpu_seconds - cpu) / SECONDS:.2f} cores; {len(updates)} dashboard updates; "
        f"{model_trials(ours) - played} model trials",
        flush=True,
    )


def main(sizes: list[int], *, sqlite: bool) -> None:
    allow_many_open_files()
    gc.disable()  # its pauses would count as the server's
    with (
        postgres_cluster() as cluster,
        rig(None if sqlite else cluster, photographs=PHOTOGRAPHS) as ours,
    ):
        ours.launch(name="warm")
        ours.wait_for_pictures(PHOTOGRAPHS)
        uvloop.run(rush(ours))
        cookies = session_cookie(ours.database, name="watcher")
        with start_command("worker") as worker:
            try:
                for people in sizes:
                    uvloop.run(crowd(ours, people, cookies))
            finally:
                worker.terminate()


if __name__ == "__main__":
    main(
        [int(size) for size in sys.argv[1:] if size.isdigit()] or [500, 1000, 2000],
        sqlite="--sqlite" in sys.argv,
    )
