"""Which number formats a device computes quickly."""

import torch


def has_bfloat16(device: torch.device) -> bool:
    """Where it is native, it is about four times as fast as float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def float64_device(device: torch.device) -> torch.device:
    """Where to compute in float64, which Apple's GPUs lack."""
    return torch.device("cpu") if device.type == "mps" else device


def training_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def playing_precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cuda", torch.half, enabled=device.type == "cuda")
