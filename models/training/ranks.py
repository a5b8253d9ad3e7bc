"""This process's place among those that torchrun started, or alone."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch

# Imported any later, it would hold the process group for good, as a default argument.
import torch.distributed.nn
from torch import distributed

from models.playing.registry import choose_device
from models.progress import console

Item = TypeVar("Item")


@dataclass(frozen=True)
class Rank:
    index: int
    count: int
    device: torch.device

    @property
    def leads(self) -> bool:
        """Only the first rank writes files and shows progress."""
        return self.index == 0

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.index :: self.count]

    def average(self, tensors: Sequence[torch.Tensor]) -> None:
        """Give each tensor its mean over the ranks."""
        for tensor in tensors if self.count > 1 else ():
            distributed.all_reduce(tensor.div_(self.count))

    def gather(self, item: Item) -> list[Item]:
        """Every rank's item. It also makes the ranks wait for each other."""
        if self.count == 1:
            return [item]
        items: list[Any] = [None] * self.count
        distributed.all_gather_object(items, item)
        return items


@contextmanager
def joined_ranks(device_name: str | None) -> Iterator[Rank]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Rank(0, 1, device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    # Ranks can finish filling the feature cache far apart.
    backend = "nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(backend, timeout=timedelta(hours=6))
    try:
        rank = Rank(distributed.get_rank(), distributed.get_world_size(), device)
        console.quiet = not rank.leads
        yield rank
    finally:
        # The group's threads end only once nothing holds it, not even a discarded network.
        # One that is still at work when Python exits aborts the process.
        gc.collect()
        distributed.destroy_process_group()
