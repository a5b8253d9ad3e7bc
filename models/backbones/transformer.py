"""DINOv2 and SigLIP in one form, which takes tokens where the libraries' classes take pictures."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.backbones.layers import AdaptedLinear, AttentionPooling, Block, frozen_norm
from models.backbones.pretrained import Weights, within
from models.devices.precision import has_bfloat16


class Transformer(nn.Module):
    def __init__(self, weights: Weights, rank: int) -> None:
        super().__init__()
        self.width, _, self.patch_size, _ = weights["patches.weight"].shape
        self.patch_weight = nn.Buffer(weights["patches.weight"].flatten(1))
        self.patch_bias = nn.Buffer(weights["patches.bias"])
        positions = weights["positions"].reshape(-1, self.width)
        is_dinov2 = "embeddings.cls_token" in weights
        if is_dinov2:
            summary = weights["embeddings.cls_token"].flatten() + positions[0]
            # DINOv2 learnt to fill in what its mask token hides.
            hidden = weights["embeddings.mask_token"].flatten()
            positions = positions[1:]
            mean, deviation = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
        else:
            summary, hidden = positions.mean(0), weights["patches.bias"]
            mean = deviation = (0.5, 0.5, 0.5)
        self.summary_token, self.hidden_token = nn.Buffer(summary), nn.Buffer(hidden)
        self.token_scale = 5 * float(positions.std())  # the families differ many times over
        self.mean = nn.Buffer(255 * torch.tensor(mean)[:, None, None])
        self.deviation = nn.Buffer(255 * torch.tensor(deviation)[:, None, None])
        side = round(len(positions) ** 0.5)
        self.positions = nn.Buffer(positions.T.reshape(1, self.width, side, side))
        depth = sum(key.endswith(".norm1.weight") for key in weights)
        self.blocks = nn.Sequential(
            *(Block(within(weights, f"blocks.{index}."), rank) for index in range(depth))
        )
        self.dtype = torch.float32
        self.norm = frozen_norm(weights, "norm")
        self.pooling = None if is_dinov2 else AttentionPooling(within(weights, "head."))

    def run_on(self, device: torch.device) -> None:
        self.dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        self.to(device)
        for block in self.blocks:
            assert isinstance(block, Block)
            block.compute_in(self.dtype)

    def merge(self, tokens: int) -> None:
        """Fold in what was learnt, once training is over. `tokens` is a look's rough length."""
        for module in self.modules():
            if isinstance(module, AdaptedLinear):
                module.merge(self.dtype, tokens)

    def embed(self, pixels: Tensor) -> Tensor:
        """(batch, 3, side, side) grey levels to (batch, patches, width), row by row."""
        size = self.patch_size
        patches = (
            ((pixels - self.mean) / self.deviation).unfold(2, size, size).unfold(3, size, size)
        )
        patches = patches.permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(1, 2)
        return functional.linear(patches, self.patch_weight, self.patch_bias)

    def position(self, places: Tensor) -> Tensor:
        """The embeddings of (batch, tokens, 2) places, as x and y in fractions of the frame."""
        sampled = functional.grid_sample(
            self.positions, places[None] * 2 - 1, padding_mode="border", align_corners=False
        )
        return sampled[0].permute(1, 2, 0)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(self.blocks(tokens.to(self.dtype)).float())
