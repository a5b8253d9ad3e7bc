"""Gives each CPU core a batch of its own, where PyTorch would split every operation among them.

Split operations are too short here to share well, and their threads wait for each other by
spinning: beside other work on the same cores, that made a trial over ten times slower.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_LANES = 4  # each holds a batch in memory; further cores join a lane


def lane_count(device: torch.device) -> int:
    return min(torch.get_num_threads(), MOST_LANES) if device.type == "cpu" else 1


def in_lanes(
    work: Callable[[Item], Result], items: Iterable[Item], device: torch.device
) -> Iterator[Result]:
    """`map`, on other threads for a CPU: `work` must set `no_grad` and the like for itself."""
    if device.type != "cpu":
        return map(work, items)
    return _pool(lane_count(device), torch.get_num_threads(), os.getpid()).map(work, items)


@cache
def _pool(lanes: int, threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    pool, all_started = ThreadPoolExecutor(lanes, "lane"), threading.Barrier(lanes)

    def take_share(lane: int) -> None:
        all_started.wait()
        torch.get_num_threads()  # a thread's first use resets its count, so get that over with
        torch.set_num_threads(threads // lanes)

    list(pool.map(take_share, range(lanes)))
    torch.set_num_threads(threads)  # the last call anywhere is what new threads start with
    return pool
