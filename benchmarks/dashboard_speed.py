"""Time the Live tab and the review of a large study, and what watching costs participants.

    python -m benchmarks.dashboard_speed [--trials N] [--sqlite] [--watchers N]

Times run from the request until the last byte of the event that holds the figure.
"""

import argparse
import asyncio
import json
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import httpx

from app.records.plans import Source
from app.records.tables.studies import Mode
from app.results.live import view
from benchmarks.export_data import STIMULI, fill, launch_large
from benchmarks.rig import Participant, Rig, postgres_cluster, rig
from tests.support.studies import link, session_cookie

STUDY = "/studies/large"
STREAM = {"Accept": "text/event-stream"}


def events(client: httpx.Client) -> Iterator[dict[str, str]]:
    while True:
        with client.stream("GET", f"{STUDY}/events", headers=STREAM) as r:
            yield from (json.loads(line[5:]) for line in r.iter_lines() if line.startswith("data:"))


def seconds_to_open(client: httpx.Client) -> float:
    began = time.perf_counter()
    client.get(STUDY).raise_for_status()
    assert "<svg" in next(events(client))["comparison"]
    return time.perf_counter() - began


def seconds_to_get(client: httpx.Client, path: str) -> float:
    return client.get(path).raise_for_status().elapsed.total_seconds()


async def answer_delays(client: httpx.Client, ours: Rig, path: str, stored: int) -> list[float]:
    """From sending each answer until the event with its count and a new figure."""
    person, stream, delays = Participant(ours.server.port), events(client), []
    await person.enter(path)
    next(stream)
    for position in range(15):
        for index in range(person.trials[position]["clicks"]):
            await person.click(position, index)
        await asyncio.sleep(0.7)
        began = time.perf_counter()
        await person.answer(position)
        count = f'data-answers="{stored + position + 1}"'
        next(each for each in stream if count in each.get("progress", "") and "comparison" in each)
        delays.append(time.perf_counter() - began)
    return delays


def seconds_to_rescore(client: httpx.Client, item: dict[str, Any], verdict: str) -> float:
    """From sending a decision until the event whose figure has the new scores."""
    stream = events(client)
    next(stream)
    began = time.perf_counter()
    ruling = {"stimulus": item["stimulus"], "answer": item["answer"], "verdict": verdict}
    client.post(f"/api{STUDY}/review", json=ruling).raise_for_status()
    next(each for each in stream if "comparison" in each)
    return time.perf_counter() - began


def time_review(client: httpx.Client) -> None:
    for when in "first", "again":
        reply = client.get(f"/api{STUDY}/review").raise_for_status()
        print(f"The review queue, {when}: {reply.elapsed.total_seconds():.2f} s")
    item = reply.json()["items"][0]
    times = [seconds_to_rescore(client, item, verdict) for verdict in ("category", "undo") * 2]
    print(f"A decision: median {statistics.median(times):.2f} s, most {max(times):.2f} s")


async def click_times(ours: Rig, path: str, people: int = 16) -> list[float]:
    """Milliseconds for each click, while people click ten times as fast as real ones do."""
    times = []

    async def play(delay: float) -> None:
        person = Participant(ours.server.port)
        await person.enter(path)
        await asyncio.sleep(delay)
        for position in range(30):
            await person.load_picture(position)
            for index in range(person.trials[position]["clicks"]):
                await asyncio.sleep(0.1)
                began = time.perf_counter()
                await person.click(position, index)
                times.append(1000 * (time.perf_counter() - began))
            await person.answer(position)

    await asyncio.gather(*(play(0.1 * number / people) for number in range(people)))
    return times


@contextmanager
def watching(client: httpx.Client, watchers: int) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        # Unparsed, because this thread shares its interpreter with the timed clicks.
        while not done.is_set():
            with client.stream("GET", f"{STUDY}/events", headers=STREAM) as reply:
                next((chunk for chunk in reply.iter_raw() if done.is_set()), None)

    threads = [threading.Thread(target=watch) for _ in range(watchers)]
    for thread in threads:
        thread.start()
    yield
    done.set()
    for thread in threads:
        thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    parser.add_argument("--watchers", type=int, default=5)
    parser.add_argument("--sqlite", action="store_true")
    options = parser.parse_args()
    cluster = nullcontext() if options.sqlite else postgres_cluster()
    with cluster as postgres, rig(postgres, photographs=1) as ours:
        study = launch_large(ours.database, "large", options.trials, model=True)
        fill(ours.database, study, options.trials)
        path, cookies = link(ours.database, study), session_cookie(ours.database, name="watcher")
        ours.wait_for_pictures(STIMULI)
        ours.server.kill()
        view(ours.database, source=Source("large", 1, Mode.LIVE))  # as the server would have
        ours.server.start()
        client = httpx.Client(base_url=ours.server.url, cookies=cookies, timeout=300)
        print(f"Opening, at once after a restart: {seconds_to_open(client):.2f} s")
        print(f"Opening: {statistics.median(seconds_to_open(client) for _ in range(5)):.2f} s")
        print(f"Trials tab: {seconds_to_get(client, f'{STUDY}/trials'):.2f} s")
        delays = asyncio.run(answer_delays(client, ours, path, options.trials))
        print(f"A new answer: median {statistics.median(delays):.2f} s, most {max(delays):.2f} s")
        time_review(client)
        for when, query in ("first", ""), ("with a new filter", "completed_only=true"):
            seconds = seconds_to_get(client, f"/api{STUDY}/analyses?{query}")
            print(f"All nine analyses, {when}: {seconds:.2f} s")
        for watchers in (0, options.watchers) * 2:
            with watching(client, watchers):
                times = asyncio.run(click_times(ours, path))
            median, slow = (statistics.quantiles(times, n=100)[each] for each in (49, 98))
            print(f"A click with {watchers} watching: median {median:.1f} ms, p99 {slow:.1f} ms")


if __name__ == "__main__":
    main()
