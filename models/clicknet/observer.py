"""Plays trials with one of the paper's networks, in batches of bounded size."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch

from flaplab.errors import InputError
from flaplab.geometry import Point, Rect, Viewing
from flaplab.observers import Play, Trial, named_probabilities
from flaplab.rendering import Scene
from models.clicknet.config import TITLES
from models.clicknet.encoders import Encoder, is_large
from models.clicknet.episode import play_episode
from models.clicknet.heads import Head
from models.devices.lanes import in_lanes, lane_count
from models.devices.precision import playing_precision

# Frame pixels in one batch. At 400 px a trial holds about 110 MB on a CPU and 45 MB on a GPU.
CPU_BATCH_PIXELS = 3 * 400 * 400
GPU_BATCH_PIXELS = 32 * 400 * 400


@dataclass(frozen=True)
class NetworkObserver:
    head: Head
    make_encoder: Callable[[], Encoder]
    categories: Sequence[str]
    device: torch.device
    alone: bool = False  # each trial is a batch, so that its rounding depends on no other

    def play(self, trials: Sequence[Trial]) -> list[Play]:
        for trial in trials:
            self._check(trial)
        groups = list(batches(trials, self.device, alone=self.alone))
        batched = ([trials[index] for index in group] for group in groups)
        if self.device.type == "cpu" and any(is_large(trial.scene.size) for trial in trials):
            # One at a time, in a thread whose encoder and its gigabytes go when it ends.
            with ThreadPoolExecutor(1) as lane:
                played = lane.map(self._play_batch, batched)
        else:
            played = in_lanes(self._play_batch, batched, self.device)
        plays = dict(zip(chain(*groups), chain(*played), strict=True))
        return [plays[index] for index in range(len(trials))]

    def warm_up(self) -> None:
        """Claim the memory of full batches now, which would otherwise slow the first trials."""
        viewing = Viewing()
        black = np.zeros((viewing.height, viewing.width, 3), np.uint8)
        count = lane_count(self.device) * CPU_BATCH_PIXELS // (viewing.width * viewing.height)
        self.play([Trial(Scene(black, Rect(0, 0, 1, 1), viewing), 0)] * count)

    def _play_batch(self, trials: list[Trial]) -> list[Play]:
        with torch.no_grad(), playing_precision(self.device):
            episode = play_episode(self.head, self.make_encoder(), trials, self.device)
        clicks = episode.clicks.tolist()
        logits = torch.stack([step.logits for step in episode.steps], 1).cpu().double()
        guesses, chances = logits.argmax(-1).tolist(), logits.softmax(-1).numpy()
        maps = torch.stack(episode.maps, 1).cpu().numpy() if episode.maps else None
        return [
            Play(
                clicks=[Point(*click) for click in clicks[row][: trial.budget]],
                guesses=[self.categories[guess] for guess in guesses[row][: trial.budget + 1]],
                attention=None
                if maps is None or not trial.budget
                else maps[row, : trial.budget].copy(),
                probabilities=named_probabilities(
                    self.categories, chances[row, : trial.budget + 1]
                ),
            )
            for row, trial in enumerate(trials)
        ]

    def _check(self, trial: Trial) -> None:
        if trial.clicks is None:
            if trial.budget and not self.head.config.attends:
                title = TITLES[self.head.config.network]
                raise InputError(f"{title} cannot choose clicks: give it a click source")
            return
        if len(trial.clicks) != trial.budget:
            raise InputError(f"A trial of {trial.budget} clicks was given {len(trial.clicks)}")
        width, height = trial.scene.size
        for x, y in trial.clicks:
            if not (0 <= x < width and 0 <= y < height):
                raise InputError(f"The click {x},{y} is outside the {width}x{height} frame")


def batches(
    trials: Sequence[Trial], device: torch.device, *, alone: bool = False
) -> Iterator[list[int]]:
    """Indices of trials that can share a tensor, with those of one scene next to each other."""
    by_scene = defaultdict(list)
    for index, trial in enumerate(trials):
        by_scene[trial.scene].append(index)
    by_frame: dict[tuple[tuple[int, int], Viewing], list[int]] = defaultdict(list)
    for scene, indices in by_scene.items():
        by_frame[scene.size, scene.viewing] += indices
    pixels = CPU_BATCH_PIXELS if device.type == "cpu" else GPU_BATCH_PIXELS
    pixels, lanes = 0 if alone else pixels, lane_count(device)
    for ((width, height), _), indices in by_frame.items():
        rounds = math.ceil(len(indices) / (lanes * max(1, pixels // (width * height))))
        for batch in np.array_split(indices, min(rounds * lanes, len(indices))):
            yield batch.tolist()
