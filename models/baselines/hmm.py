"""The hidden Markov model: each click shows an object, and those that co-occur follow on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from flaplab.cards import ModelCard
from flaplab.observers import Play, Trial, named_probabilities
from models.backbones.vgg import Vgg
from models.baselines.crops import CropClassifier, crop_at
from models.clicknet.loading import hub_layers
from models.devices.lanes import in_lanes
from models.layouts.reading import Layouts

LOADER = f"{__name__}:load"


@dataclass(frozen=True)
class HiddenMarkovObserver:
    categories: list[str]
    classifier: CropClassifier
    transitions: Tensor  # (from, to) log chances

    def play(self, trials: Sequence[Trial]) -> list[Play]:
        return list(in_lanes(self._play, trials, self.transitions.device))

    @torch.inference_mode()
    def _play(self, trial: Trial) -> Play:
        """It chooses no clicks: they are people's, or come from the card's click source."""
        clicks = list(trial.clicks or ())
        emissions = self.transitions[:0]
        if clicks:
            crops = torch.stack([crop_at(trial.scene, click) for click in clicks])
            # The classifier expects all categories equally, so these are scaled likelihoods.
            emissions = self.classifier(crops.to(self.transitions.device)).log_softmax(-1)
        scores = path_scores(emissions, self.transitions).cpu().double()
        guesses = [self.categories[best] for best in scores.argmax(-1).tolist()]
        probabilities = named_probabilities(self.categories, scores.softmax(-1).numpy())
        return Play(clicks, guesses, probabilities=probabilities)


def path_scores(emissions: Tensor, transitions: Tensor) -> Tensor:
    """Viterbi decoding, after 0, 1, ... clicks, of a path with one more state: the hidden object.

    That state emits nothing, and the first state is equally likely to be any. The result is
    (1 + clicks, categories): the log chance of the best path that ends in each.
    """
    best = transitions.new_zeros(len(transitions))  # the log chance of the best path to each state
    # With no click, every state ties. The one that most others lead to is the best bet.
    scores = [transitions.logsumexp(0)]
    for emission in emissions:
        best = ((best + emission)[:, None] + transitions).amax(0)
        scores.append(best)
    return torch.stack(scores)


def fit_transitions(layouts: Layouts) -> Tensor:
    """How often two categories share a photograph, as if all were equally common.

    Raw counts would lead from nearly every category to `person`.
    """
    counts = layouts.counts()
    present = counts.clip(max=1)
    together = present.T @ present
    np.fill_diagonal(together, (counts > 1).sum(0))  # an object is not its own neighbour
    shares = together / present.sum(0).clip(min=1) + 1e-4
    return torch.from_numpy(shares / shares.sum(1, keepdims=True)).log()


def load(card: ModelCard, device: torch.device) -> HiddenMarkovObserver:
    tensors = load_file(card.weights_path)
    transitions = tensors.pop("transitions").float().to(device)
    backbone = Vgg(hub_layers(card.backbone, card.config["backbone_sha256"]))
    classifier = CropClassifier(backbone, len(card.categories))
    classifier.load_state_dict(classifier.state_dict() | tensors)
    return HiddenMarkovObserver(card.categories, classifier.to(device).eval(), transitions)
