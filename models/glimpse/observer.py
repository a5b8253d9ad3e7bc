"""The glimpse network as an observer, and the loader that its cards name."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, groupby

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from flaplab.cards import ModelCard
from flaplab.errors import InputError
from flaplab.geometry import Point
from flaplab.observers import Play, Trial, named_probabilities
from flaplab.rendering import Pixels, Scene
from models.devices.lanes import in_lanes
from models.glimpse.config import GlimpseConfig
from models.glimpse.deblurring import deblur
from models.glimpse.frames import Frames
from models.glimpse.network import Glimpse
from models.glimpse.reader import Reader, Reading
from models.layouts.prior import LayoutPrior
from models.playing.click_sources import SharpScene

LOADER = f"{__name__}:load"
# Trials at once. A CPU gains nothing from more, and alone a trial's rounding depends on no other.
BATCHES = {"cpu": 1}


class GlimpseObserver:
    def __init__(self, network: Glimpse, categories: list[str], device: torch.device) -> None:
        self.network, self.categories, self.device = network, categories, device

    def play(self, trials: Sequence[Trial]) -> list[Play]:
        begin = lru_cache(maxsize=8)(self._begin)  # replays of a stimulus share their first look

        @torch.inference_mode()
        def play_batch(batch: list[Trial]) -> list[Play]:
            return self._play(batch, *begin(*(trial.scene for trial in batch)))

        most = BATCHES.get(self.device.type, 32)
        runs = [list(run) for _, run in groupby(trials, _kind)]
        batches = [run[start : start + most] for run in runs for start in range(0, len(run), most)]
        return list(chain.from_iterable(in_lanes(play_batch, batches, self.device)))

    def _begin(self, *scenes: Scene) -> tuple[Frames, Reading]:
        viewing = scenes[0].viewing
        flaps = torch.tensor([scene.flap for scene in scenes], device=self.device)
        unclicked = self._grey_levels([scene.blurred for scene in scenes])
        # Deblurring counts on a blur, and on a black flap.
        if self.network.config.deblur and scenes[0].hidden and type(scenes[0]) is not SharpScene:
            unclicked = deblur(unclicked, flaps, viewing)
        sharp = self._grey_levels([scene.sharp for scene in scenes])
        frames = Frames(unclicked, sharp, flaps, viewing)
        return frames, self.network.first_reading(frames)

    def _play(self, trials: list[Trial], frames: Frames, first: Reading) -> list[Play]:
        if trials[0].clicks is None:
            clicks, maps = self.network.clicks(frames, first, trials[0].budget)
            attention = list(maps.cpu().numpy())
        else:
            clicks = frames.flaps.new_tensor([trial.clicks for trial in trials])
            clicks, attention = clicks.view(len(trials), trials[0].budget, 2), [None] * len(trials)
        scores = self.network.guesses(frames, first, clicks).cpu().double()
        return [
            Play(
                clicks=[Point(*click) for click in made],
                guesses=[self.categories[best] for best in own.argmax(-1).tolist()],
                attention=shown,
                probabilities=named_probabilities(self.categories, own.softmax(-1).numpy()),
            )
            for made, own, shown in zip(clicks.tolist(), scores, attention, strict=True)
        ]

    def _grey_levels(self, pictures: list[Pixels]) -> Tensor:
        stacked = torch.from_numpy(np.stack(pictures)).to(self.device)
        return stacked.permute(0, 3, 1, 2).contiguous().float()


def _kind(trial: Trial) -> tuple[object, ...]:
    """Trials of one kind can share a batch."""
    scene = trial.scene
    return type(scene), scene.hidden, scene.size, scene.viewing, trial.budget, trial.clicks is None


def load(card: ModelCard, device: torch.device) -> GlimpseObserver:
    config, categories = GlimpseConfig.model_validate(card.config), len(card.categories)
    readers = [Reader(reader, categories) for reader in config.readers]
    network = Glimpse(config, readers, LayoutPrior(categories))
    tensors = load_file(card.weights_path)
    shapes = {key: value.shape for key, value in network.learnt().items()}
    if shapes != {key: value.shape for key, value in tensors.items()}:
        raise InputError(f"The weights of {card.name} do not fit the backbones that its card names")
    network.load_state_dict(tensors, strict=False)
    network.to(device).eval()
    for reader in readers:
        reader.backbone.run_on(device)
        reader.backbone.merge(tokens=len(reader.cells))
    return GlimpseObserver(network, card.categories, device)
