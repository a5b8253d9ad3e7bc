"""What a network does with each look. Equation numbers are the paper's."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.clicknet.attention import Attention
from models.clicknet.config import HeadConfig
from models.clicknet.guessing import OUTPUTS, Evidence, Expectation
from models.clicknet.look import Look, places
from models.layouts import boxes

Memory = tuple[Tensor, Tensor] | None
# An average of sparse features is small. This brings it near unit size, so it is learnt sooner.
GIST_GAIN = 3


class Percept(NamedTuple):
    """All that follows from one look without memory."""

    look: Look
    flaps: Tensor  # (batch, 4) in fractions of the frame
    features: Tensor  # (batch, cells, channels)
    keys: tuple[Tensor, Tensor | float] | None
    objects: Tensor | None  # (batch, cells, categories) logits of what each cell shows
    shown: Tensor | None  # the same as chances


class Step(NamedTuple):
    logits: Tensor  # (batch, categories)
    relations: Tensor  # (batch, RELATIONS, categories) logits about the other objects
    attention: Tensor | None  # (batch, rows, columns), summing to 1
    memory: Memory


class Head(nn.Module):
    """ClickNet; without its memory, VGG-Attention; without attention too, the feed-forward VGG."""

    def __init__(self, config: HeadConfig) -> None:
        super().__init__()
        self.config, added = config, config.additions
        gists = config.maps * config.channels
        inputs = gists + boxes.GEOMETRY_FEATURES * ("flap" in added)
        self.attention = Attention(config) if config.attends else None
        if config.remembers:
            assert self.attention is not None
            cue = config.channels if config.reads_mask else boxes.GEOMETRY_FEATURES
            self.first_hidden = nn.Linear(cue, config.hidden)
            self.first_cell = nn.Linear(cue, config.hidden)
            self.query = nn.Linear(config.hidden, self.attention.width)
            self.gate = nn.Linear(config.hidden, config.grid[0] * config.grid[1])
            self.lstm = nn.LSTMCell(inputs, config.hidden)
            hidden_layers: list[nn.Module] = [nn.Dropout(config.dropout)]
        else:
            hidden_layers = [*_layer(inputs, config), *_layer(config.hidden, config)]
        self.classifier = nn.Sequential(*hidden_layers, nn.Linear(config.hidden, config.categories))
        self.shortcut = None
        if "shortcut" in added:
            self.standard = nn.BatchNorm1d(gists, eps=1e-3, affine=False)
            self.shortcut = nn.Linear(gists, OUTPUTS * config.categories)
            for value in self.shortcut.parameters():
                nn.init.zeros_(value)
        self.evidence = Evidence(config) if "objects" in added else None
        self.expectation = Expectation(config.categories) if "layouts" in added else None

    def start(self, flaps: Tensor, mask: Look | None = None) -> Memory:
        """Eq. 7. `mask` is a look at a picture of the flap, for a head that `reads_mask`."""
        if not self.config.remembers:
            return None
        cue = boxes.geometry(flaps)
        if mask is not None:
            cue = GIST_GAIN * _standardised(mask.features).mean((1, 2))
        return self.first_hidden(cue), self.first_cell(cue)

    def perceive(self, look: Look, flaps: Tensor) -> Percept:
        features = look.features.flatten(1, 2)
        if not self.config.named:  # a pooling that was learnt with the names needs them unchanged
            features = _standardised(features)
        keys = objects = shown = None
        if self.attention:
            keys = self.attention.keys(features, places(look.cells(), flaps))
        if self.evidence:
            objects = self.evidence.objects(features)
            shown = objects.sigmoid()
        return Percept(look, flaps, features, keys, objects, shown)

    def step(self, percept: Percept, memory: Memory) -> Step:
        batch, rows, columns, _ = percept.look.features.shape
        attention = percept.flaps.new_full((batch, 1, rows * columns), 1 / (rows * columns))
        if self.attention:
            attention = self.attention(percept.keys, self.query(memory[0]) if memory else None)
        weights = attention * self._gate(memory[0], rows, columns) if memory else attention
        gists = percept.look.pool(percept.features, weights)  # eq. 3 and 5

        inputs = GIST_GAIN * gists.flatten(1).float()
        outputs = inputs.new_zeros(batch, OUTPUTS, self.config.categories)
        if self.shortcut:
            inputs = functional.dropout(self.standard(inputs), self.config.dropout, self.training)
            outputs = outputs + self.shortcut(inputs).view_as(outputs)
        if "flap" in self.config.additions:
            inputs = torch.cat([inputs, boxes.geometry(percept.flaps)], 1)
        if memory:
            memory = self.lstm(inputs, memory)  # eq. 6
        if self.evidence:
            outputs = outputs + self.evidence(percept.shown, attention, gists)
        logits = self.classifier(memory[0] if memory else inputs) + outputs[:, 0]  # eq. 8
        if self.expectation:
            logits = logits + self.expectation(percept.flaps, outputs[:, 1:])
        mean_map = attention.mean(1).view(batch, rows, columns) if self.attention else None
        return Step(logits, outputs[:, 1:], mean_map, memory)

    def _gate(self, hidden: Tensor, rows: int, columns: int) -> Tensor:
        gate = self.gate(hidden).sigmoid().view(-1, 1, *self.config.grid)
        if (rows, columns) != self.config.grid:
            gate = functional.interpolate(gate, (rows, columns), mode="bilinear")
        return gate.flatten(2)


def _standardised(features: Tensor) -> Tensor:
    """Blur weakens features, and a frozen backbone cannot make up for it."""
    with torch.autocast(features.device.type, enabled=False):  # or it would return float32
        return functional.layer_norm(features, features.shape[-1:], eps=0.01)


def _layer(inputs: int, config: HeadConfig) -> list[nn.Module]:
    return [nn.Linear(inputs, config.hidden), nn.ReLU(), nn.Dropout(config.dropout)]
