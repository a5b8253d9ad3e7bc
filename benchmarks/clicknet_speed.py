"""Times 8-click trials of `clicknet` beside a plain loop on torchvision's VGG16.

    python benchmarks/clicknet_speed.py instances.json --images DIR [--targets ids.txt]

Both start from the picture file. They take turns, so that other work slows them alike.
"""

import statistics
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import torchvision
import typer
from safetensors.torch import load_file

from app.settings import Settings
from flaplab.cards import find_card
from flaplab.geometry import Point, Viewing
from flaplab.observers import Trial
from models.backbones.hub import hub_file
from models.backbones.vgg import IMAGENET_MEAN, IMAGENET_STD, read_layers
from models.clicknet.look import Look
from models.clicknet.screens import Screens
from models.playing.click_sources import beside_flap, draw_clicks
from models.playing.evaluation import evaluate
from models.playing.registry import load_observer
from models.targets import read_targets, scene_of

CLICKS = 8


class PlainLoop:
    """One trial at a time, in float32, with a whole pass for each view."""

    def __init__(self, card, observer):
        self.head, self.device, self.categories = observer.head, observer.device, card.categories
        vgg = torchvision.models.vgg16()
        vgg.load_state_dict(
            read_layers(hub_file(card.backbone)) | load_file(card.weights_path), strict=False
        )
        self.features = vgg.features[:-1].eval().to(self.device)
        self.pass_seconds = 0.0

    def encode(self, pixels):
        picture = torchvision.transforms.functional.to_tensor(pixels).to(self.device)
        picture = torchvision.transforms.functional.normalize(picture, IMAGENET_MEAN, IMAGENET_STD)
        started = time.perf_counter()
        maps = self.features(picture[None])
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        self.pass_seconds += time.perf_counter() - started
        return Look.even(maps.permute(0, 2, 3, 1))

    @torch.no_grad()
    def play(self, scene):
        screens = Screens([scene], self.device)
        if self.head.config.reads_mask:
            memory = self.head.start(screens.flaps, self.encode(screens.masks()[0].cpu().numpy()))
        else:
            memory = self.head.start(screens.flaps)
        clicks, guesses = [], []
        for _ in range(CLICKS + 1):
            look = self.encode(scene.view(clicks))
            logits, _, attention, memory = self.head.step(
                self.head.perceive(look, screens.flaps), memory
            )
            guesses.append(self.categories[logits.argmax()])
            if "fresh-clicks" in self.head.config.additions:
                attention = screens.unseen_attention(attention, look)
            click = screens.best_clicks(attention)
            screens.reveal(click)
            clicks.append(Point(*click[0].tolist()))
        return clicks[:CLICKS], guesses


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def main(
    annotations: Path,
    images: Annotated[Path, typer.Option()],
    targets: Path | None = None,
    batch: int = 6,
    rounds: int = 3,
    device: str | None = None,
    threads: int | None = None,
):
    torch.set_num_threads(threads or torch.get_num_threads())
    card = find_card("clicknet", Settings().models_folder)
    observer = load_observer(card, device)
    plain = PlainLoop(card, observer)
    every = read_targets(annotations, images, targets)
    drawn = [every[index] for index in np.random.default_rng(0).permutation(len(every))]

    def play_plainly(chosen):
        return [plain.play(scene_of(target, Viewing())) for target in chosen]

    def play_together(chosen):
        return observer.play([Trial(scene_of(target, Viewing()), CLICKS) for target in chosen])

    def play_singly(chosen):
        return [play_together([target]) for target in chosen]

    def replay(chosen):
        scene = scene_of(chosen[0], Viewing())
        clicks = [draw_clicks(scene, CLICKS, seed, beside_flap) for seed in range(len(chosen))]
        return observer.play([Trial(scene, CLICKS, each) for each in clicks])

    play_plainly(drawn[-1:]), play_together(drawn[-batch:]), play_singly(drawn[-1:])  # warm up
    seconds = {}
    same_clicks = same_guesses = played = 0
    for start in range(0, rounds * batch, batch):
        chosen, plain.pass_seconds = drawn[start : start + batch], 0.0
        expected, plain_seconds = timed(play_plainly, chosen)
        plays, together_seconds = timed(play_together, chosen)
        for label, spent in {
            "whole passes alone": plain.pass_seconds,
            "plain loop": plain_seconds,
            "one trial a call": timed(play_singly, chosen)[1],
            f"{batch} trials a call": together_seconds,
            f"{batch} replays of one scene": timed(replay, chosen)[1],
        }.items():
            seconds.setdefault(label, []).append(spent / len(chosen))
        for play, (clicks, guesses) in zip(plays, expected, strict=True):
            same_clicks += play.clicks == clicks
            same_guesses += play.guesses == guesses
            played += 1
    if observer.device.type == "cuda":  # where reading pictures on several threads matters
        seconds["`model evaluate`"] = [evaluate(card, every, device=device).seconds_per_trial]

    print(f"{observer.device}, {torch.get_num_threads()} threads, median of {rounds} rounds")
    baseline = statistics.median(seconds["whole passes alone"])
    for label, values in seconds.items():
        each = statistics.median(values)
        print(f"{label:26} {each:8.4f} s {1 / each:8.2f} trials/s {baseline / each:6.1f}x")
    print(f"As the plain loop, of {played} trials: clicks {same_clicks}, guesses {same_guesses}")


if __name__ == "__main__":
    typer.run(main)
