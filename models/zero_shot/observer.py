"""SigLIP compares the flap's surroundings with a caption for each name."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from flaplab.cards import ModelCard
from flaplab.errors import InputError
from flaplab.geometry import Point, Rect
from flaplab.observers import Play, Trial, named_probabilities
from flaplab.rendering import Scene
from models.backbones.names import embed_names
from models.backbones.pretrained import read_backbone
from models.backbones.transformer import Transformer
from models.backbones.vgg import layers_sha256
from models.glimpse.clicking import choose_clicks
from models.glimpse.frames import Frames
from models.layouts import boxes

CAPTION = "a photo of a {}."
PATCHES = 14  # along each side
# The crop reaches past the box by half of the box's longer side, and by at least this share of
# the frame's. Both this and NEAR were chosen on the TUNING categories of benchmarks/untrained.py.
LEAST_MARGIN = 0.15
NEAR = 0.05  # of the crop: how fast a patch's weight falls with its distance from the box
CLICK_REACH = 0.1
SCALE = 112.67  # from cosines to logits, as SigLIP 2 base learnt it


class ZeroShotObserver:
    def __init__(self, source: str, backbone: Transformer, device: torch.device) -> None:
        self._source, self._backbone, self._device = source, backbone, device
        self._cells = boxes.grid(PATCHES).to(device)
        self._embedded: dict[str, Tensor] = {}

    @torch.inference_mode()
    def play(self, trials: Sequence[Trial]) -> list[Play]:
        wanted = {name for trial in trials for name in (*trial.categories, *trial.options)}
        if new := sorted(wanted - self._embedded.keys()):
            spoken = [name.replace("_", " ") for name in new]
            embedded = embed_names(self._source, spoken, [CAPTION]).to(self._device)
            self._embedded.update(zip(new, embedded, strict=True))
        return [self._play(trial) for trial in trials]

    def _play(self, trial: Trial) -> Play:
        if not (names := trial.options or trial.categories):
            raise InputError("The zero-shot model needs the categories that it may choose among.")
        captions = torch.stack([self._embedded[name] for name in names])
        clicks = self._clicks(trial.scene, trial.budget) if trial.clicks is None else trial.clicks
        guesses: list[str | None] = [None] * (trial.budget + 1)
        probabilities: list[dict[str, float]] = [{} for _ in guesses]
        look = cache(lambda made: self._embed(trial.scene, clicks[:made]))
        for made in filter(trial.scores, range(trial.budget + 1)):
            # Where each circle goes at the next click, the mean of the views stands for memory.
            seen = range(1, made + 1) if made and trial.scene.viewing.one_circle else [made]
            cosines = captions @ torch.stack([*map(look, seen)]).mean(0)
            guesses[made] = names[int(cosines.argmax())]
            [probabilities[made]] = named_probabilities(
                names, (SCALE * cosines[None]).softmax(1).cpu()
            )
        return Play(clicks, guesses, probabilities=probabilities)

    def _clicks(self, scene: Scene, budget: int) -> list[Point]:
        """Each uncovers the most that is near the flap and still blurred."""
        blank = torch.zeros(1, 1, *scene.size[::-1])
        frames = Frames(blank, blank, torch.tensor([scene.flap]), scene.viewing)
        clicks, _ = choose_clicks(frames, torch.ones(1, 1, 1, 1), budget, CLICK_REACH)
        return [Point(*click) for click in clicks[0].tolist()]

    def _embed(self, scene: Scene, clicks: Sequence[Point]) -> Tensor:
        backbone, cells, crop = self._backbone, self._cells, _surroundings(scene)
        pixels = torch.from_numpy(scene.view(clicks)[crop.slices]).to(self._device)
        side = PATCHES * backbone.patch_size
        look = functional.interpolate(
            pixels.permute(2, 0, 1)[None].float(), (side, side), mode="bilinear", antialias=True
        )
        patches = backbone(backbone.embed(look) + backbone.position(boxes.centres(cells)[None]))

        origin, size = torch.tensor(crop[:2] * 2), torch.tensor(pixels.shape[1::-1] * 2)
        box = ((torch.tensor([scene.flap]) - origin) / size).to(self._device)
        log_weights = -boxes.distance_to(box, boxes.centres(cells)) / NEAR
        if scene.hidden:  # black patches say little
            log_weights += (1.05 - boxes.overlap(cells, box[:, None]) / boxes.area(cells)).log()
        assert backbone.pooling
        return functional.normalize(backbone.pooling(patches, log_weights[:, None])[0])[0]


def _surroundings(scene: Scene) -> Rect:
    (left, top, right, bottom), (width, height) = scene.flap, scene.size
    margin = int(max(LEAST_MARGIN * max(scene.size), (right - left) / 2, (bottom - top) / 2))
    return Rect(
        max(0, left - margin),
        max(0, top - margin),
        min(width, right + margin),
        min(height, bottom + margin),
    )


def load(card: ModelCard, device: torch.device) -> ZeroShotObserver:
    assert card.backbone
    weights = read_backbone(card.backbone)
    if layers_sha256(weights) != card.weights_sha256:
        raise InputError(f"{card.backbone} is not the model that the card of {card.name} describes")
    backbone = Transformer(weights, rank=1)
    backbone.run_on(device)
    backbone.merge(tokens=PATCHES**2)
    return ZeroShotObserver(card.backbone, backbone, device)
