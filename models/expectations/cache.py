"""Features on disk, one file a picture, so that an interrupted run loses almost nothing."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from flaplab.expectations.scenes import ScenePicture
from flaplab.files import atomic_write
from flaplab.progress import Progress, no_progress

# Any other stage may be interrupted from its progress callback, and then carries on where it was.
VALIDATING, CLASSIFYING = UNCACHED_STAGES = "Cross-validating", "Classifying"
BATCH = 8
# Raise this when a change to any feature makes stored ones wrong.
VERSION = 1


@dataclass(frozen=True)
class FeatureCache:
    folder: Path
    progress: Progress = no_progress
    _read: dict[str, dict[str, NDArray]] = field(default_factory=dict, repr=False)

    def get(
        self,
        stage: str,
        recipe: str,
        scenes: Sequence[ScenePicture],
        compute: Callable[[Iterable[Image.Image]], Iterable[NDArray]],
        batch: int = BATCH,
    ) -> list[NDArray]:
        """One array a scene. `recipe` names everything but the picture that it depends on."""
        folder = self.folder / hashlib.sha256(f"{VERSION} {recipe}".encode()).hexdigest()[:16]
        found = self._read.setdefault(recipe, {})
        wanted = {scene.digest: scene for scene in scenes}
        for digest in wanted.keys() - found.keys():
            with suppress(OSError, ValueError, EOFError):  # absent, or cut short by a crash
                found[digest] = np.load(folder / f"{digest}.npy")
        missing = [digest for digest in wanted if digest not in found]
        done = len(wanted) - len(missing)
        if missing:
            self.progress(stage, done, len(wanted))
        for start in range(0, len(missing), batch):
            digests = missing[start : start + batch]
            pictures = (wanted[digest].open() for digest in digests)
            for digest, array in zip(digests, compute(pictures), strict=True):
                with atomic_write(folder / f"{digest}.npy") as partial:
                    np.save(partial, array)
                found[digest] = array
            self.progress(stage, done := done + len(digests), len(wanted))
        return [found[scene.digest] for scene in scenes]
