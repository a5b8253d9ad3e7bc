"""How well a card's perceptual hashes tell training pictures from others.

python benchmarks/clicknet_phash.py trained.json other.json --images DIR
"""

import io
import timeit
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from flaplab.cards import NEAR_HASH_BITS, TrainingPictures
from flaplab.pictures import open_photograph, perceptual_hash
from models.targets import hash_pictures, read_targets


def copy_of(path, size, quality):
    photograph, file = open_photograph(path.read_bytes()), io.BytesIO()
    photograph.resize(size(photograph.size)).save(file, "JPEG", quality=quality)
    return perceptual_hash(open_photograph(file.getvalue()))


def bits(hashes):
    return np.array([int(phash, 16) for phash in hashes], np.uint64)


def main(trained: Path, other: Path, images: Annotated[Path, typer.Option()], copies: int = 300):
    seen, unseen = (
        hash_pictures(target.path for target in read_targets(file, images))
        for file in (trained, other)
    )
    nearest = np.bitwise_count(bits(unseen.values())[:, None] ^ bits(seen.values())).min(1)
    print(f"{(nearest <= NEAR_HASH_BITS).sum()} of {len(unseen)} others match one of {len(seen)}")
    print("Nearest distances:", dict(enumerate(np.bincount(nearest).tolist())))
    paths = list(seen)[:copies]
    for label, size, quality in [
        ("4/3 the size", lambda size: (size[0] * 4 // 3, size[1] * 4 // 3), 90),
        ("half the size, JPEG 40", lambda size: (size[0] // 2, size[1] // 2), 40),
        ("stretched to 400 x 400", lambda size: (400, 400), 75),
    ]:
        copied = bits(copy_of(path, size, quality) for path in paths)
        apart = np.bitwise_count(copied ^ bits(seen[path] for path in paths))
        found = (apart <= NEAR_HASH_BITS).sum()
        print(f"{label}: {found} of {len(paths)} found, at most {apart.max()} bits apart")
    drawn = np.random.default_rng(0).integers(2**63, size=120_000)
    listed = TrainingPictures(phashes=[f"{value:016x}" for value in drawn])
    seconds = min(timeit.repeat(lambda: listed.includes(None, "f" * 16), number=1, repeat=20))
    print(f"One look-up among 120,000: {seconds * 1000:.2f} ms")


if __name__ == "__main__":
    typer.run(main)
