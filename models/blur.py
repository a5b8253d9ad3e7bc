"""The renderer's Gaussian blur as a matrix, for work on a device."""

from functools import lru_cache

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from flaplab.geometry import Viewing


@lru_cache(maxsize=16)
def blur_matrix(length: int, viewing: Viewing, device: torch.device) -> Tensor:
    """Blurs along one axis."""
    matrix = gaussian_filter1d(
        np.eye(length), viewing.blur_sigma, axis=0, mode="mirror", radius=viewing.blur_kernel // 2
    )
    return torch.from_numpy(matrix).to(device)
