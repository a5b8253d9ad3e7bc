"""Where models click: how near the flap, and how much of the frame they uncover.

python benchmarks/click_places.py instances.json clicknet clicknet-modern --images DIR
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from app.settings import Settings
from flaplab.cards import find_card
from flaplab.geometry import Viewing
from flaplab.observers import Trial
from models.playing.click_sources import anywhere, beside_flap, draw_clicks
from models.playing.registry import load_observer
from models.targets import read_targets, scene_of

CLICKS = 8


def distances(scene, clicks):
    """From the flap's centre, in flap diagonals, as in the paper's Figure 6c."""
    corner, opposite = np.reshape(scene.flap, (2, 2))
    return np.hypot(*(clicks - (corner + opposite) / 2).T) / np.hypot(*opposite - corner)


def uncovered(scene, clicks):
    """The area of the circles together, counted in whole circles."""
    radius = scene.viewing.radius
    xs, ys = np.meshgrid(*map(np.arange, scene.size))
    sharp = np.any([np.hypot(xs - x, ys - y) <= radius for x, y in clicks], axis=0)
    return sharp.sum() / (np.pi * radius**2)


def main(
    annotations: Path,
    models: list[str],
    images: Annotated[Path, typer.Option()],
    targets: Path | None = None,
    trials: int = 48,
):
    every = read_targets(annotations, images, targets)
    drawn = np.random.default_rng(0).permutation(len(every))[:trials]
    scenes = [scene_of(every[index], Viewing()) for index in drawn]
    made = {
        name: [draw_clicks(scene, CLICKS, seed, propose) for seed, scene in enumerate(scenes)]
        for name, propose in {"random": anywhere, "randprior": beside_flap}.items()
    }
    for name in models:
        observer = load_observer(find_card(name, Settings().models_folder))
        made[name] = [play.clicks for play in observer.play([Trial(s, CLICKS) for s in scenes])]
    for name, clicks in made.items():
        apart = np.array(list(map(distances, scenes, np.array(clicks))))
        circles = np.mean(list(map(uncovered, scenes, clicks)))
        typer.echo(
            f"{name}: median distance {np.median(apart[:, 0]):.2f} for the first click and "
            f"{np.median(apart):.2f} for all; {circles:.1f} circles uncovered"
        )


if __name__ == "__main__":
    typer.run(main)
