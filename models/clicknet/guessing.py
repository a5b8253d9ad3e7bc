"""What Flaplab adds to the hidden layer's guess."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.clicknet.config import HeadConfig
from models.layouts import boxes
from models.layouts.prior import LayoutPrior

NAME_SCALE = 50  # SigLIP's cosines differ by hundredths
OUTPUTS = (
    1 + boxes.RELATIONS
)  # for each category: it is hidden; how others of it relate to the flap


class Evidence(nn.Module):
    """That a category is in view is weighed alike for all categories, which helps the rare ones."""

    def __init__(self, config: HeadConfig) -> None:
        super().__init__()
        self.objects = nn.Linear(config.channels, config.categories)
        nn.init.zeros_(self.objects.weight)
        nn.init.constant_(self.objects.bias, -5)
        self.named = config.named
        if config.named:
            self.names = nn.Buffer(torch.zeros(config.categories, config.channels))
        kinds = 1 + config.maps * (1 + config.named)
        self.weigh = nn.Linear(kinds, OUTPUTS)
        nn.init.constant_(self.weigh.weight, 1 / kinds)
        self.weigh.bias.data = torch.tensor([0.0, -4, -5, -6])

    def forward(self, shown: Tensor, attention: Tensor, gists: Tensor) -> Tensor:
        """(batch, OUTPUTS, categories), from the chances that each cell shows each category."""
        found = torch.cat([attention @ shown, shown.amax(1, keepdim=True)], 1).float()
        evidence = (found + 1e-3).log()
        if self.named:
            cosines = functional.normalize(gists, dim=-1) @ self.names.T
            evidence = torch.cat([evidence, NAME_SCALE * cosines.float()], 1)
        return self.weigh((evidence - evidence.mean(-1, keepdim=True)).mT).mT.float()


class Expectation(nn.Module):
    """The layout prior, with a learnt say in the guess."""

    def __init__(self, categories: int) -> None:
        super().__init__()
        self.prior = LayoutPrior(categories).requires_grad_(False)
        self.say = nn.Parameter(torch.tensor(0.7))

    def forward(self, flaps: Tensor, relations: Tensor) -> Tensor:
        return self.say * self.prior(flaps, relations.sigmoid()).float()
