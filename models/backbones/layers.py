"""A vision transformer's layers, built from pretrained tensors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.backbones.pretrained import Weights, within

HEAD_WIDTH = 64


def frozen_norm(weights: Weights, name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(weights[f"{name}.weight"]), eps=1e-6)
    norm.load_state_dict(within(weights, f"{name}."))
    return norm.requires_grad_(False)


class AdaptedLinear(nn.Module):
    """A frozen layer plus a learnt change of low rank (LoRA; Hu et al. 2021)."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, rank: int, gelu: str | None) -> None:
        """`gelu` names the approximation of the GELU that follows, if one does."""
        super().__init__()
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)
        self.down = nn.Parameter(torch.randn(rank, weight.shape[1]) / weight.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(weight.shape[0], rank))
        self.gelu, self.merged = gelu, False

    @torch.no_grad()
    def merge(self, dtype: torch.dtype, tokens: int) -> None:
        """On x86, also lay the weights out for oneDNN, which would otherwise do so every call."""
        self.weight = torch.addmm(self.weight, self.up, self.down).to(dtype)
        self.bias = self.bias.to(dtype)
        if self.weight.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, tokens)
        self.merged = True

    def forward(self, tokens: Tensor) -> Tensor:
        if self.weight.is_mkldnn:
            then = "gelu" if self.gelu else "none"
            return torch.ops.mkldnn._linear_pointwise(
                tokens, self.weight, self.bias, then, [], self.gelu
            )
        dtype, rows = tokens.dtype, tokens.flatten(0, 1)
        outputs = functional.linear(rows, self.weight.to(dtype), self.bias.to(dtype))
        if not self.merged:  # kept apart, so that no gradient of the whole layer is needed
            outputs.addmm_(rows @ self.down.to(dtype).T, self.up.to(dtype).T)
        outputs = outputs.unflatten(0, tokens.shape[:2])
        if not self.gelu:
            return outputs
        # In bfloat16 the exact GELU is quicker, and the difference is rounded off.
        return functional.gelu(outputs, approximate=self.gelu if dtype == torch.float32 else "none")


class Block(nn.Module):
    scale1: Tensor
    scale2: Tensor

    def __init__(self, weights: Weights, rank: int) -> None:
        super().__init__()

        def linear(*names: str, gelu: str | None = None) -> AdaptedLinear:
            parts = [torch.cat([weights[f"{n}.{p}"] for n in names]) for p in ("weight", "bias")]
            return AdaptedLinear(parts[0], parts[1], rank, gelu)

        self.norm1, self.norm2 = frozen_norm(weights, "norm1"), frozen_norm(weights, "norm2")
        self.qkv, self.out = linear("q", "k", "v"), linear("out")
        is_dinov2 = "layer_scale1.lambda1" in weights
        self.fc1 = linear("mlp.fc1", gelu="none" if is_dinov2 else "tanh")
        self.fc2 = linear("mlp.fc2")
        one = torch.ones_like(self.norm1.weight)
        self.scale1 = nn.Buffer(weights.get("layer_scale1.lambda1", one))
        self.scale2 = nn.Buffer(weights.get("layer_scale2.lambda1", one))

    def compute_in(self, dtype: torch.dtype) -> None:
        """The adapted layers keep full precision, for the sake of small updates."""
        self.norm1.to(dtype)
        self.norm2.to(dtype)
        self.scale1, self.scale2 = self.scale1.to(dtype), self.scale2.to(dtype)

    def forward(self, tokens: Tensor) -> Tensor:
        heads = self.qkv(self.norm1(tokens)).unflatten(-1, (3, -1, HEAD_WIDTH))
        queries, keys, values = (part.transpose(1, 2) for part in heads.unbind(2))
        if tokens.is_cuda:
            mixed = functional.scaled_dot_product_attention(queries, keys, values)
        else:  # on a CPU, at this few tokens, twice as quick as the fused kernel
            mixed = ((queries * HEAD_WIDTH**-0.5) @ keys.mT).softmax(-1) @ values
        tokens = tokens.addcmul(self.out(mixed.transpose(1, 2).flatten(2)), self.scale1)
        return tokens.addcmul(self.fc2(self.fc1(self.norm2(tokens))), self.scale2)


class AttentionPooling(nn.Module):
    """SigLIP's head, which sums tokens into the space of its text embeddings."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        query, key, value = weights["attention.in_proj_weight"].chunk(3)
        query_bias, _, value_bias = weights["attention.in_proj_bias"].chunk(3)
        # The query is fixed, so each head's score is one linear function of a token.
        probe = (query @ weights["probe"].flatten() + query_bias).view(-1, 1, HEAD_WIDTH)
        scores = probe @ key.unflatten(0, (-1, HEAD_WIDTH)) / HEAD_WIDTH**0.5
        self.scores = nn.Buffer(scores[:, 0])
        self.value = nn.Buffer(value.unflatten(0, (-1, HEAD_WIDTH)))
        self.value_bias = nn.Buffer(value_bias)
        hidden, width = weights["mlp.fc1.weight"].shape
        self.out = nn.Linear(width, width)
        self.out.load_state_dict(within(weights, "attention.out_proj."))
        self.norm = frozen_norm(weights, "layernorm")
        self.fc1, self.fc2 = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.fc1.load_state_dict(within(weights, "mlp.fc1."))
        self.fc2.load_state_dict(within(weights, "mlp.fc2."))
        self.requires_grad_(False)

    def forward(self, tokens: Tensor, log_weights: Tensor) -> Tensor:
        """One embedding for each row of (batch, rows, tokens) weights."""
        attention = ((self.scores @ tokens.mT)[:, None] + log_weights[:, :, None]).softmax(-1)
        summed = torch.einsum("brht,btw->brhw", attention, tokens)
        pooled = self.out(
            torch.einsum("brhw,hvw->brhv", summed, self.value).flatten(2) + self.value_bias
        )
        return pooled + self.fc2(functional.gelu(self.fc1(self.norm(pooled)), approximate="tanh"))
