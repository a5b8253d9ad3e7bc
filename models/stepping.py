"""The training loop of glimpse's readers and the HMM's crop classifier. It resumes."""

import math
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, Subset

from models.checkpoints import Checkpoint
from models.progress import console, tracked

MOST_LOADERS = 14
SAVE_SECONDS = 30


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    seed: int


class Updater:
    """AdamW with a warm-up and a cosine decay, for groups of parameters and their peak rates."""

    def __init__(
        self, groups: Iterable[tuple[list[nn.Parameter], float]], clipped: list[nn.Parameter]
    ) -> None:
        self.clipped = clipped
        self.optimizer = torch.optim.AdamW(
            [{"params": parameters, "peak": rate} for parameters, rate in groups], weight_decay=0.05
        )

    def __call__(self, loss: Tensor, step: int, steps: int) -> None:
        done = (step + 0.5) / steps
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * min(10 * done, 0.5 + 0.5 * math.cos(math.pi * done))
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.clipped, 1)
        self.optimizer.step()


@dataclass(frozen=True)
class Course:
    """What one network learns from, and how."""

    examples: Dataset[Any]  # a batch of them for each step of its schedule, in order
    loss: Callable[[Any], Tensor]
    update: Updater
    weights: dict[str, Tensor]  # all that learning changes


@dataclass(frozen=True)
class Run:
    folder: Path
    device: torch.device
    overwrite: bool

    def follow(self, part: str, course: Course, schedule: Schedule, **identity: Any) -> None:
        """Take the steps that remain. It resumes only with the same schedule and `identity`."""
        checkpoint = Checkpoint(
            self.folder / f"checkpoint.{part}.safetensors",
            asdict(schedule) | identity,
            course.weights,
            course.update.optimizer,
        )
        history = checkpoint.restore(overwrite=self.overwrite)
        if first := len(history):
            console.print(f"{part}: resuming after step {first} of {schedule.steps}")
        batches = self._batches(course.examples, schedule, first)
        saved = time.monotonic()
        for step, batch in enumerate(tracked(batches, f"Training {part}", len(batches)), first):
            # A step depends on nothing before it but the checkpoint.
            torch.manual_seed(np.random.default_rng([schedule.seed, step]).integers(2**32))
            loss = course.loss(batch)
            course.update(loss, step, schedule.steps)
            history.append({"loss": loss.item()})
            if len(history) == schedule.steps or time.monotonic() - saved >= SAVE_SECONDS:
                checkpoint.save(history)
                saved = time.monotonic()
        losses, tenth = np.array([row["loss"] for row in history]), max(1, len(history) // 10)
        console.print(f"{part}: loss {losses[:tenth].mean():.2f} to {losses[-tenth:].mean():.2f}")

    def _batches(self, examples: Dataset[Any], schedule: Schedule, first: int) -> DataLoader[Any]:
        """Only a GPU is quick enough to need other processes to prepare its pictures."""
        size, kind = schedule.batch_size, self.device.type
        return DataLoader(
            Subset(examples, range(first * size, schedule.steps * size)),
            size,
            num_workers=0 if kind == "cpu" else min(MOST_LOADERS, os.cpu_count() or 1),
            pin_memory=kind == "cuda",
        )


def trainable(*modules: nn.Module) -> list[nn.Parameter]:
    return [value for module in modules for value in module.parameters() if value.requires_grad]
