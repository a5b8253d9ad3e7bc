"""A frozen backbone's features on disk, so that an epoch costs only the head."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import is_zipfile

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from flaplab.annotations.boxes import Target
from flaplab.observers import Trial
from models.click_sources import beside_flap, draw_clicks
from models.clicknet.encoders import Encoder
from models.clicknet.episode import Episode, Looks
from models.clicknet.observer import mixed_precision
from models.examples import scene_of
from models.lanes import in_lanes
from models.progress import tracked
from models.training.lessons import prefetched
from models.training.recipe import Recipe

TRIALS_AT_ONCE = 3


@dataclass(frozen=True)
class FeatureFiles:
    """A file for each target: the features of its mask, then of each view in turn."""

    folder: Path
    recipe: Recipe
    backbone_sha256: str

    def path(self, target: Target) -> Path:
        stat, recipe = target.path.stat(), self.recipe
        picture = target.path.resolve(), stat.st_size, stat.st_mtime_ns, target.box
        key = picture, recipe.viewing, recipe.clicks, recipe.seed, self.backbone_sha256
        return self.folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.npz"

    def write(self, target: Target, features: NDArray) -> None:
        partial = self.path(target).with_suffix(f".{os.getpid()}-{id(target)}.npz")
        np.savez_compressed(partial, features=features)  # most features are zero
        partial.replace(self.path(target))

    def read(self, number: int, targets: Sequence[Target]) -> Tensor:
        return torch.from_numpy(np.stack([np.load(self.path(t))["features"] for t in targets]))


@dataclass(frozen=True)
class CachedLessons:
    """Clicks must be known ahead, so they are RandPrior's and not the network's."""

    files: FeatureFiles
    device: torch.device
    workers: int

    def fill(self, targets: Sequence[Target], make_encoder: Callable[[], Encoder]) -> None:
        def store(batch: Sequence[Target]) -> None:
            for target, features in zip(batch, self._features(batch, make_encoder()), strict=True):
                self.files.write(target, features)

        self.files.folder.mkdir(parents=True, exist_ok=True)
        # A file that a crash cut short is no archive.
        missing = [target for target in targets if not is_zipfile(self.files.path(target))]
        batches = [missing[i : i + TRIALS_AT_ONCE] for i in range(0, len(missing), TRIALS_AT_ONCE)]
        list(tracked(in_lanes(store, batches, self.device), "Caching features", len(batches)))

    def batches(self, batches: Sequence[Sequence[Target]], seed: int) -> Iterator[Looks]:
        for features in prefetched(self.files.read, batches, self.workers):
            yield StoredLooks(features.to(self.device))

    def _features(self, targets: Sequence[Target], encoder: Encoder) -> NDArray:
        recipe = self.files.recipe
        trials = [
            Trial(scene, recipe.clicks, draw_clicks(scene, recipe.clicks, recipe.seed, beside_flap))
            for scene in (scene_of(target, recipe.viewing) for target in targets)
        ]
        with torch.no_grad(), mixed_precision(self.device):
            episode = Episode(trials, encoder, self.device)
            features = [episode.mask(), episode.look()]
            for _ in range(episode.steps):
                episode.click(None)
                features.append(episode.look())
        return torch.stack(features, 1).half().cpu().numpy()


class StoredLooks:
    def __init__(self, features: Tensor) -> None:
        self.steps = features.shape[1] - 2
        self._features = features
        self._made = 0

    def mask(self) -> Tensor:
        return self._features[:, 0].float()

    def look(self) -> Tensor:
        return self._features[:, 1 + self._made].float()

    def click(self, attention: Tensor | None) -> None:
        self._made += 1
