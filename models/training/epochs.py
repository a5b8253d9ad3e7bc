"""One pass over targets, to learn from them or to measure."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from flaplab.annotations.boxes import Target
from flaplab.errors import InputError
from models.clicknet.observer import mixed_precision
from models.evaluation import category_mean
from models.progress import tracked
from models.training.learner import Learner
from models.training.lessons import Lessons
from models.training.ranks import Rank
from models.training.recipe import Recipe

WARM_UP_SHARE = 0.02
LARGEST_GRADIENT_NORM = 25.0


class Epochs:
    def __init__(
        self, recipe: Recipe, learner: Learner, lessons: Lessons, categories: list[str], rank: Rank
    ) -> None:
        self.recipe, self.learner, self.lessons, self.rank = recipe, learner, lessons, rank
        self.labels = {category: label for label, category in enumerate(categories)}
        self.shared: nn.Module = DistributedDataParallel(learner) if rank.count > 1 else learner
        tuned = [tensor for tensor in learner.backbone.parameters() if tensor.requires_grad]
        self.optimizer = torch.optim.Adam(
            [{"params": list(learner.head.parameters())}, {"params": tuned}], fused=True
        )
        self.scaler = torch.GradScaler("cuda", 2.0**10, enabled=rank.device.type == "cuda")

    def learn(self, targets: Sequence[Target], epoch: int) -> dict[str, float]:
        # Every rank must take as many steps, so the first targets fill the last round.
        extra = [targets[index % len(targets)] for index in range(-len(targets) % self.rank.count)]
        self.learner.train()
        return self._run([*targets, *extra], "training", epoch)

    @torch.no_grad()
    def measure(self, targets: Sequence[Target]) -> dict[str, float]:
        self.learner.eval()
        return self._run(targets, "validation", 0)

    def _run(self, targets: Sequence[Target], part: str, epoch: int) -> dict[str, float]:
        mine, size, device = self.rank.share(targets), self.recipe.batch_size, self.rank.device
        batches = [mine[start : start + size] for start in range(0, len(mine), size)]
        # An epoch depends on nothing before it but the checkpoint.
        seed = int(
            np.random.default_rng([self.recipe.seed, epoch, self.rank.index]).integers(2**32)
        )
        torch.manual_seed(seed)
        learning = self.learner.training
        title = f"Epoch {epoch + 1} of {self.recipe.epochs}" if learning else "Validating"
        total, correct = 0.0, []
        for step, looks in enumerate(
            tracked(self.lessons.batches(batches, seed), title, len(batches))
        ):
            labels = torch.tensor([self.labels[t.category] for t in batches[step]], device=device)
            with mixed_precision(device):
                loss, guesses = (self.shared if learning else self.learner)(looks, labels)
            if learning:
                self._descend(loss, (epoch + (step + 0.5) / len(batches)) / self.recipe.epochs)
            total += loss.item() * len(labels)
            correct += (guesses == labels).tolist()
        totals, hits = zip(*self.rank.gather((total, correct)), strict=True)
        if not math.isfinite(sum(totals)):
            raise InputError("The loss is no longer a number. Lower the learning rates.")
        in_order = np.empty(len(targets))
        for index, rank_hits in enumerate(hits):
            in_order[index :: self.rank.count] = rank_hits
        return {
            f"{part}_loss": sum(totals) / len(targets),
            f"{part}_accuracy": category_mean(targets, in_order)[0],
        }

    def _descend(self, loss: torch.Tensor, done: float) -> None:
        """`done` runs from 0 to 1 over the whole run: a short warm-up, then a cosine."""
        scale = min(done / WARM_UP_SHARE, (1 + math.cos(math.pi * done)) / 2)
        rates = self.recipe.learning_rate, self.recipe.backbone_learning_rate
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * scale
        self.optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.learner.parameters(), LARGEST_GRADIENT_NORM)
        self.scaler.step(self.optimizer)
        self.scaler.update()
