"""The look, attend, guess and click loop, shared by playing and training."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from flaplab.observers import Trial
from models.clicknet.encoders import Encoder
from models.clicknet.heads import Head, Percept, Step
from models.clicknet.screens import Screens


class Episode(NamedTuple):
    steps: list[Step]  # before the first click, and after each
    last: Percept
    clicks: Tensor  # (batch, clicks, 2)
    maps: list[Tensor]  # (batch, rows, columns) for each click, which is at that map's maximum


def play_episode(
    head: Head, encoder: Encoder, trials: Sequence[Trial], device: torch.device
) -> Episode:
    """Trials of one frame size and `Viewing`, each with its own clicks or with given ones."""
    screens = Screens([trial.scene for trial in trials], device)
    # A trial that is over clicks far outside its frame, which leaves nothing to compute.
    clicks = torch.full((len(trials), max(trial.budget for trial in trials), 2), -10_000)
    for row, trial in zip(clicks, trials, strict=True):
        if trial.clicks:
            row[: trial.budget] = torch.tensor(trial.clicks)
    clicks = clicks.to(device)
    to_choose = clicks.new_tensor([trial.budget * (trial.clicks is None) for trial in trials])

    memory = head.start(screens.flaps, encoder.masks(screens) if head.config.reads_mask else None)
    percept = head.perceive(encoder.first_views(screens), screens.flaps)
    steps, maps = [head.step(percept, memory)], []
    for made, click in enumerate(clicks.unbind(1)):
        if (attention := steps[-1].attention) is not None:
            attention = attention.detach()
            if "fresh-clicks" in head.config.additions:
                attention = screens.unseen_attention(attention, percept.look)
            else:  # the lens makes cells of different sizes
                attention = percept.look.spread_evenly(attention, *attention.shape[1:])
            maps.append(attention.float())
            click.copy_(screens.best_clicks(attention).where(to_choose[:, None] > made, click))
        screens.reveal(click)
        percept = head.perceive(encoder.next_views(screens), screens.flaps)
        steps.append(head.step(percept, steps[-1].memory))
    return Episode(steps, percept, clicks, maps)
