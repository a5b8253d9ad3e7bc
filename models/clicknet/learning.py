"""A ClickNet's losses: on views with drawn clicks, and on whole trials with its own."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from flaplab.observers import Trial
from models.backbones.frozen_layers import FrozenLayers
from models.clicknet.backbones import VggBackbone
from models.clicknet.encoders import WholePasses
from models.clicknet.episode import play_episode
from models.clicknet.heads import Percept, Step
from models.clicknet.look import Look
from models.clicknet.network import Network
from models.clicknet.screens import flap_pictures
from models.clicknet.views import View
from models.devices.precision import training_precision
from models.layouts.losses import object_loss, relation_loss
from models.training.examples import Answer
from models.training.loop import Updater, trainable

WIDE_INPUTS = 1000  # a layer with so many moves its outputs far with each small step
WIDE_RATE = 0.2


class Learner:
    def __init__(self, network: Network, counts: Sequence[int], device: torch.device) -> None:
        """`counts` is how many targets of each category an epoch holds."""
        self.network, self.head, self.recipe = network, network.head, network.recipe
        self.device = device
        self.commonness = torch.tensor(counts, device=device).log()
        backbone = network.backbone
        self._frozen = (
            FrozenLayers(backbone.vgg, device) if isinstance(backbone, VggBackbone) else None
        )

    def updater(self, pace: float = 1) -> Updater:
        """`pace` scales every learning rate."""
        backbone, rate = self.network.backbone, pace * self.recipe.learning_rate
        wide = [value for value in trainable(self.head) if _is_wide(value)]
        narrow = [value for value in trainable(self.head) if not _is_wide(value)]
        backbone_rate = pace * (self.recipe.backbone_learning_rate or backbone.peak_rate)
        rates = [(narrow, rate), (wide, WIDE_RATE * rate), (trainable(backbone), backbone_rate)]
        return Updater(rates, narrow + trainable(backbone))

    def view_loss(self, batch: View) -> Tensor:
        """The head takes any number of steps on one view, at a ninth of a whole trial's cost."""
        self.network.train()
        count = int(torch.randint(1, self.recipe.clicks + 2, ()))
        percept, step = self._look(batch, count)
        return self._loss([step], percept, batch.answer)

    def trial_loss(self, batch: tuple[list[Trial], Answer]) -> Tensor:
        """Eq. 9: a guess after every click, and attention that explores."""
        self.network.train()
        with training_precision(self.device):
            encoder = WholePasses(self.network.backbone)
            episode = play_episode(self.head, encoder, batch[0], self.device)
        loss = self._loss(episode.steps, episode.last, batch[1])
        maps = [step.attention for step in episode.steps if step.attention is not None]
        return loss + self.recipe.exploration * exploration(maps) / len(episode.steps)

    @torch.no_grad()
    def scores(self, batches: Iterable[View]) -> list[tuple[int, bool, float]]:
        """Each view's label, whether it was named, and the loss of that guess."""
        self.network.eval()
        rows: list[tuple[int, bool, float]] = []
        for batch in batches:
            logits = self._look(batch, 1 + self.recipe.clicks // 2)[1].logits.cpu()
            labels = batch.answer.label
            losses = functional.cross_entropy(logits, labels, reduction="none").tolist()
            rows += zip(labels.tolist(), (logits.argmax(1) == labels).tolist(), losses, strict=True)
        return rows

    def _look(self, batch: View, steps: int) -> tuple[Percept, Step]:
        head = self.head
        seen, flaps = batch.seen.to(self.device), batch.flap.to(self.device)
        with training_precision(self.device):
            mask = self._encode(self._masks(flaps), flaps) if head.config.reads_mask else None
            percept = head.perceive(self._encode(seen, flaps), flaps)
            step = head.step(percept, head.start(flaps, mask))
            for _ in range(steps - 1 if head.config.remembers else 0):
                step = head.step(percept, step.memory)
        return percept, step

    def _encode(self, seen: Tensor, flaps: Tensor) -> Look:
        if self._frozen and not seen.is_floating_point():  # cached views are already past them
            seen = self._frozen(seen)
        return self.network.backbone(seen, flaps)

    def _masks(self, flaps: Tensor) -> Tensor:
        size = self.recipe.viewing.width, self.recipe.viewing.height
        return flap_pictures((flaps * flaps.new_tensor(size * 2)).round(), size)

    def _loss(self, steps: list[Step], percept: Percept, answer: Answer) -> Tensor:
        label, others, labels = (part.to(self.device) for part in answer)
        # Rare categories stay rare in an epoch. With their share added here, the network need not
        # learn it, and answers as if all were equally common (Menon et al. 2021).
        logits = torch.cat([step.logits for step in steps]) + self.commonness
        loss = functional.cross_entropy(logits, label.repeat(len(steps)), label_smoothing=0.1)
        if percept.objects is not None:
            loss = loss + object_loss(percept.objects, percept.look.cells(), others, labels)
        if self.head.expectation:
            loss = loss + relation_loss(steps[-1].relations, percept.flaps, others, labels)
        return loss


def _is_wide(weight: Tensor) -> bool:
    return weight.dim() == 2 and weight.shape[1] > WIDE_INPUTS


def exploration(maps: list[Tensor]) -> Tensor:
    """The second term of eq. 9, less the constant that no spread of attention can remove."""
    attended = torch.stack(maps).sum(0)
    return (attended - attended.mean((1, 2), keepdim=True)).square().sum((1, 2)).mean()


def summary(scores: Sequence[tuple[int, bool, float]]) -> dict[str, float]:
    labels, named, losses = np.array(scores).T
    accuracy = np.mean([named[labels == label].mean() for label in np.unique(labels)])
    return {"validation_loss": losses.mean(), "validation_accuracy": accuracy}
