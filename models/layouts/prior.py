"""What tends to be in a box of this size and place, among these other objects."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.layouts import boxes
from models.layouts.reading import Layouts, draw_chances
from models.progress import tracked

WIDTH = 256
BATCH = 1024
PASSES = 3
LEAST_STEPS = 50
MOST_NEIGHBOURS = 40


class LayoutPrior(nn.Module):
    """Learnt from boxes alone, so from far more photographs than the readers see."""

    def __init__(self, categories: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(boxes.GEOMETRY_FEATURES + boxes.RELATIONS * categories, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, categories),
        )

    def forward(self, flaps: Tensor, relations: Tensor) -> Tensor:
        """Log chances with every category equally common. `relations` are chances too."""
        inputs = torch.cat([boxes.geometry(flaps), 3 * relations.flatten(1)], 1)
        return self.layers(inputs).log_softmax(-1)


def fit_prior(layouts: Layouts, rng: np.random.Generator) -> LayoutPrior:
    categories = len(layouts.categories)
    prior = LayoutPrior(categories)
    steps = max(LEAST_STEPS, PASSES * len(layouts.labels) // BATCH)
    optimizer = torch.optim.AdamW(prior.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
    chances = draw_chances(layouts.photographs, layouts.labels, evenness=0.7)
    commonness = torch.tensor(np.bincount(layouts.labels, chances, categories) + 1e-9).log()
    edges, labels = torch.from_numpy(layouts.boxes), torch.from_numpy(layouts.labels)
    starts = torch.from_numpy(layouts.photographs.searchsorted(layouts.photographs))
    stops = torch.from_numpy(layouts.photographs.searchsorted(layouts.photographs, "right"))
    drawn = torch.from_numpy(rng.choice(len(labels), (steps, BATCH), p=chances))
    for hidden in tracked(drawn, "Learning the layouts", steps):
        rows = starts[hidden, None] + torch.arange(MOST_NEIGHBOURS)
        is_other = (rows < stops[hidden, None]) & (rows != hidden[:, None])
        rows = rows.clamp_max(len(labels) - 1)
        others = labels[rows].where(is_other, -1)
        held = boxes.relations(edges[hidden], edges[rows], others, categories)
        logits = prior(edges[hidden], _as_a_reader_would_see(held)) + commonness
        optimizer.zero_grad()
        functional.cross_entropy(logits, labels[hidden]).backward()
        optimizer.step()
        schedule.step()
    return prior.requires_grad_(False)


def _as_a_reader_would_see(relations: Tensor) -> Tensor:
    """Objects are missed or doubted, and another photograph's are half seen."""
    batch, _, categories = relations.shape
    recall = torch.rand(batch, 1, 1) * 2
    sureness = (recall - torch.rand(batch, 1, categories)).clamp(0, 1)
    imagined = relations.roll(1, 0) * torch.rand(batch, 1, categories) ** 3 * 0.6
    return (relations * sureness).maximum(imagined)
