"""A PNG writer for pictures that are sent once, such as a click's circle.

Pillow tries every filter on every row, which made up half the cost of a click. One filter and
ISA-L's deflate take a sixth of its time, for 4% more bytes.
"""

import struct

import numpy as np
from isal import isal_zlib

from flaplab.rendering import Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"
RGBA = 6
MINUS_LEFT_PIXEL = 1


def encode_rgba(pixels: Pixels) -> bytes:
    """Lossless, and with no metadata."""
    height, width, _ = pixels.shape
    rows = pixels.reshape(height, width * 4)
    filtered = np.empty((height, 1 + width * 4), np.uint8)
    filtered[:, 0] = MINUS_LEFT_PIXEL
    filtered[:, 1:] = rows
    filtered[:, 5:] -= rows[:, :-4]
    header = struct.pack(">IIBBxxx", width, height, 8, RGBA)
    data = isal_zlib.compress(filtered.data, 1)
    return SIGNATURE + _chunk(b"IHDR" + header) + _chunk(b"IDAT" + data) + _chunk(b"IEND")


def _chunk(named: bytes) -> bytes:
    return struct.pack(">I", len(named) - 4) + named + struct.pack(">I", isal_zlib.crc32(named))
