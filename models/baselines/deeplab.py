"""DeepLab-CRF: segment the flapped picture, and let the pixels inside the flap vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.segmentation import DeepLabV3_ResNet101_Weights, deeplabv3_resnet101

from flaplab.cards import ModelCard
from flaplab.errors import InputError
from flaplab.observers import Play, Trial, named_probabilities
from flaplab.rendering import Scene
from models.baselines.crf import dense_crf

WEIGHTS = DeepLabV3_ResNet101_Weights.COCO_WITH_VOC_LABELS_V1
CRF_CELLS = 64  # along the longer side: DeepLab's own output has about 65


@dataclass(frozen=True)
class DeepLabObserver:
    """It sees the whole frame sharp, so it makes no clicks and has one guess for every budget."""

    categories: list[str]  # of the network's outputs, after the background
    network: nn.Module
    device: torch.device

    @torch.inference_mode()
    def play(self, trials: Sequence[Trial]) -> list[Play]:
        look = cache(self._look)
        return [look(trial.scene).at_every_step(trial.budget) for trial in trials]

    def _look(self, scene: Scene) -> Play:
        picture = torch.tensor(scene.sharp, device=self.device).permute(2, 0, 1)
        logits = self.network(WEIGHTS.transforms()(picture)[None])["out"][0]
        grid = [max(1, round(side * CRF_CELLS / max(scene.size))) for side in picture.shape[1:]]
        refined = dense_crf(_resized(logits, grid), _resized(picture.float(), grid))
        # The flap always hides an object, so the background gets no vote.
        in_flap = _resized(refined[1:], picture.shape[1:])[:, *scene.flap.slices].flatten(1).cpu()
        guess = self.categories[int(in_flap.argmax(0).bincount().argmax())]
        chances = in_flap.double().softmax(0).mean(1)[None].numpy()
        return Play((), [guess], probabilities=named_probabilities(self.categories, chances))


def load(card: ModelCard, device: torch.device) -> DeepLabObserver:
    try:
        network = deeplabv3_resnet101(weights=WEIGHTS)
    except OSError as error:
        raise InputError(
            f"Could not fetch DeepLab's weights from {WEIGHTS.url}: {error}. To do without the "
            f"network, put that file in {torch.hub.get_dir()}/checkpoints."
        ) from error
    return DeepLabObserver(card.categories, network.to(device).eval(), device)


def _resized(maps: Tensor, size: Sequence[int]) -> Tensor:
    return functional.interpolate(maps[None], tuple(size), mode="bilinear", antialias=True)[0]
