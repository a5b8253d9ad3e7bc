"""Two ways to the same features: whole passes, and on a CPU only what a click changed."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

import torch

from models.backbones.activations import Activations
from models.backbones.vgg import Vgg
from models.backbones.winograd import TileConvolution
from models.clicknet.backbones import Backbone, VggBackbone
from models.clicknet.look import Look
from models.clicknet.screens import Screens

# A copy of VGG16's layers takes 730 bytes a pixel. Above this size, only one is held.
LARGE_FRAME_PIXELS = 3 * 400 * 400


def is_large(size: tuple[int, int]) -> bool:
    return size[0] * size[1] > LARGE_FRAME_PIXELS


class Encoder(Protocol):
    """A batch calls these in order, though only some heads ask for the masks."""

    def masks(self, screens: Screens) -> Look: ...

    def first_views(self, screens: Screens) -> Look: ...

    def next_views(self, screens: Screens) -> Look: ...


class WholePasses:
    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone

    def masks(self, screens: Screens) -> Look:
        return self._backbone(screens.masks(), screens.flaps)

    def first_views(self, screens: Screens) -> Look:
        return self._backbone(screens.views, screens.flaps)

    next_views = first_views


class TiledBackbone:
    """What all `ChangedTiles` of one backbone share."""

    def __init__(self, backbone: Vgg) -> None:
        convolutions = [TileConvolution(layer) for layer in backbone.layers]
        self.activations = partial(Activations, backbone, convolutions)
        self._last_black: Activations | None = None
        self._making_black = threading.Lock()
        self._threads = threading.local()

    def encoder(self) -> "ChangedTiles":
        """This thread's. It is kept, since touching fresh memory would add a third to a trial."""
        if not hasattr(self._threads, "encoder"):
            self._threads.encoder = ChangedTiles(self)
        return self._threads.encoder

    def black(self, size: tuple[int, int]) -> Activations:
        with self._making_black:
            if self._last_black is None or self._last_black.size != size:
                black = self.activations(size, 1)
                black.encode(torch.zeros((1, size[1], size[0], 3), dtype=torch.uint8))
                self._last_black = black
            return self._last_black


class ChangedTiles:
    """Neighbouring trials of one scene share its first pass and its mask, across calls too."""

    def __init__(self, tiled: TiledBackbone) -> None:
        self._tiled = tiled
        self._trials: Activations | None = None
        self._first: Activations | None = None
        self._last_mask = self._mask_features = torch.empty(0, dtype=torch.uint8)

    def masks(self, screens: Screens) -> Look:
        self._trials = self._room(self._trials, screens.size, len(screens.views))
        if is_large(screens.size):
            return Look.even(self._trials.encode(screens.masks()))
        features = []
        for mask in screens.masks().split(1):
            if not mask.equal(self._last_mask):
                # A mask is a small change to a black picture. No trial needs its slot yet.
                self._tiled.black(screens.size).copy_into(self._trials, 0)
                self._last_mask, self._mask_features = mask, self._trials.encode(mask)
            features.append(self._mask_features)
        return Look.even(torch.cat(features))

    def first_views(self, screens: Screens) -> Look:
        self._trials = self._room(self._trials, screens.size, len(screens.views))
        if is_large(screens.size):
            return self.next_views(screens)
        self._first = self._room(self._first, screens.size, 1)
        features = []
        for slot, view in enumerate(screens.views.split(1)):
            features.append(self._first.encode(view))  # free if it is the last trial's too
            self._first.copy_into(self._trials, slot)
        return Look.even(torch.cat(features))

    def next_views(self, screens: Screens) -> Look:
        assert self._trials is not None
        return Look.even(self._trials.encode(screens.views))

    def _room(self, held: Activations | None, size: tuple[int, int], slots: int) -> Activations:
        if held is not None and held.size == size and held.slots >= slots:
            return held
        return self._tiled.activations(size, slots)


def encoder_maker(backbone: Backbone, device: torch.device) -> Callable[[], Encoder]:
    """Makes the fastest encoder for a backbone that has learnt. Each serves one thread."""
    backbone.run_on(device)
    backbone.eval().stop_learning()
    if isinstance(backbone, VggBackbone) and device.type == "cpu":
        return TiledBackbone(backbone.vgg).encoder
    return partial(WholePasses, backbone)
