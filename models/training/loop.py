"""The one training loop. It resumes, and runs on several devices under torchrun."""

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
from torch.utils.data import DataLoader, Dataset

from flaplab.errors import InputError
from models.progress import console, tracked
from models.training.checkpoints import Checkpoint, History
from models.training.ranks import Rank

MOST_LOADERS = 14
SAVE_SECONDS = 30


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int  # over all processes
    seed: int
    epochs: int = 1  # the loop reports after each


class Updater:
    """AdamW with a warm-up and a cosine decay, for groups of parameters and their peak rates."""

    def __init__(
        self, groups: Iterable[tuple[list[nn.Parameter], float]], clipped: list[nn.Parameter]
    ) -> None:
        self.clipped = clipped
        self.optimizer = torch.optim.AdamW(
            [{"params": parameters, "peak": rate} for parameters, rate in groups],
            weight_decay=0.05,
            fused=True,
        )

    def __call__(self, loss: Tensor, step: int, steps: int, rank: Rank | None = None) -> None:
        done = (step + 0.5) / steps
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * min(10 * done, 0.5 + 0.5 * math.cos(math.pi * done))
        self.optimizer.zero_grad()
        loss.backward()
        if rank:
            parameters = [each for group in self.optimizer.param_groups for each in group["params"]]
            rank.average([each.grad for each in parameters if each.grad is not None])
        nn.utils.clip_grad_norm_(self.clipped, 1)
        self.optimizer.step()


@dataclass(frozen=True)
class Course:
    """What one network learns from, and how."""

    examples: Dataset[Any]  # a batch of them for each step of its schedule, in order
    loss: Callable[[Any], Tensor]
    update: Updater
    weights: dict[str, Tensor]  # all that learning changes
    collate: Callable[[list[Any]], Any] | None = None  # if not stacked into tensors
    validate: Callable[[], dict[str, float]] = dict
    on_epoch: Callable[[History], None] | None = None  # given the epochs so far, on the first rank


@dataclass(frozen=True)
class Run:
    folder: Path
    rank: Rank
    overwrite: bool = False
    workers: int | None = None  # processes that prepare examples

    @property
    def device(self) -> torch.device:
        return self.rank.device

    def follow(self, part: str, course: Course, schedule: Schedule, **identity: Any) -> History:
        """Take the steps that remain. It resumes only with the same schedule and `identity`."""
        checkpoint = Checkpoint(
            self.folder / f"checkpoint.{part}.safetensors",
            identity | asdict(schedule),
            course.weights,
            course.update.optimizer,
        )
        losses, epochs = checkpoint.restore(overwrite=self.overwrite)
        if first := len(losses):
            console.print(f"{part}: resuming after step {first} of {schedule.steps}")
        size, per_epoch = schedule.batch_size, schedule.steps // schedule.epochs
        batches = self.batches(
            course.examples, range(first * size, schedule.steps * size), size, course.collate
        )
        saved = time.monotonic()
        for step, batch in enumerate(tracked(batches, f"Training {part}", len(batches)), first):
            # A step depends on nothing before it but the checkpoint.
            rng = np.random.default_rng([schedule.seed, step, self.rank.index])
            torch.manual_seed(rng.integers(2**32))
            loss = course.loss(batch)
            course.update(loss, step, schedule.steps, self.rank)
            self.rank.average([loss := loss.detach()])
            if not loss.isfinite():
                raise InputError("The loss is no longer a number. Lower the learning rates.")
            losses.append(loss.item())
            if ends_epoch := len(losses) % per_epoch == 0:
                mean = float(np.mean(losses[-per_epoch:]))
                epochs.append(
                    {"epoch": len(epochs) + 1, "training_loss": mean, **course.validate()}
                )
            if self.rank.leads and (ends_epoch or time.monotonic() - saved >= SAVE_SECONDS):
                checkpoint.save(losses, epochs)
                saved = time.monotonic()
            if self.rank.leads and ends_epoch:
                if course.on_epoch:
                    course.on_epoch(epochs)
                scores = (f"{name.replace('_', ' ')} {x:.4g}" for name, x in epochs[-1].items())
                console.print(f"{part}: {', '.join(scores)}")
        return epochs

    def batches(
        self,
        examples: Dataset[Any],
        indices: range,
        size: int,
        collate: Callable[[list[Any]], Any] | None = None,
    ) -> DataLoader[Any]:
        """This process's share of each batch of `size` examples."""
        on_cpu = self.device.type == "cpu"  # which is too slow to wait for its examples
        workers = 0 if on_cpu else min(MOST_LOADERS, (os.cpu_count() or 1) // self.rank.count)
        whole = (indices[start : start + size] for start in range(0, len(indices), size))
        return DataLoader(
            examples,
            batch_sampler=[list(mine) for batch in whole if (mine := self.rank.share(batch))],
            collate_fn=collate,
            num_workers=workers if self.workers is None else self.workers,
            pin_memory=self.device.type == "cuda",
        )


def trainable(*modules: nn.Module) -> list[nn.Parameter]:
    return [value for module in modules for value in module.parameters() if value.requires_grad]
