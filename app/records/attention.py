"""Attention maps as they are stored."""

import io

import numpy as np
from numpy.typing import NDArray


def pack_attention(maps: NDArray[np.float32] | None) -> bytes | None:
    if maps is None:
        return None
    file = io.BytesIO()
    np.save(file, maps.astype(np.float16))
    return file.getvalue()


def unpack_attention(stored: bytes | None) -> NDArray[np.float32] | None:
    """(clicks, rows, columns): the map before each click."""
    return np.load(io.BytesIO(stored)).astype(np.float32) if stored else None
