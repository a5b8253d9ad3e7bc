"""Times 8-click trials of `glimpse` beside the ClickNets, on the CPU.

    python benchmarks/glimpse_speed.py instances.json --images DIR [--targets ids.txt]

All start from the picture file. They take turns, so that other work slows them alike.
"""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from app.settings import Settings
from flaplab.cards import find_card
from flaplab.geometry import Viewing
from flaplab.observers import Trial
from models.playing.registry import load_observer
from models.targets import read_targets, scene_of

MODELS = ("clicknet", "clicknet-modern", "glimpse")


def timed(observer, targets):
    """Wall and processor seconds a trial."""
    started = np.array([time.perf_counter(), time.process_time()])
    observer.play([Trial(scene_of(target, Viewing()), 8) for target in targets])
    return ([time.perf_counter(), time.process_time()] - started) / len(targets)


def main(
    annotations: Path,
    images: Annotated[Path, typer.Option()],
    targets: Path | None = None,
    rounds: int = 3,
    trials: Annotated[int, typer.Option(help="In each call")] = 6,
    threads: int = 2,
    bfloat16: Annotated[bool, typer.Option(help="Use it if the processor has it")] = True,
):
    if not bfloat16:
        torch.cpu._is_avx512_bf16_supported = lambda: False
    torch.set_num_threads(threads)
    chosen = read_targets(annotations, images, targets)
    order = np.random.default_rng(0).integers(len(chosen), size=(rounds, trials))
    folder = Settings().models_folder
    observers = {name: load_observer(find_card(name, folder), "cpu") for name in MODELS}
    for observer in observers.values():
        timed(observer, chosen[:1])
    seconds = [
        [timed(observer, [chosen[index] for index in drawn]) for observer in observers.values()]
        for drawn in order
    ]
    for name, (wall, processor) in zip(observers, np.median(seconds, 0), strict=True):
        typer.echo(f"{name}: {wall:.2f} s a trial, {processor:.2f} s of processor time")


if __name__ == "__main__":
    typer.run(main)
