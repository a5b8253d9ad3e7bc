"""Measures a model that has learnt nothing from the task, on a seeded part of the targets.

    python benchmarks/untrained.py MODEL instances.json --images DIR --targets ids.txt

The zero-shot model's settings were chosen on the TUNING categories, and --held-out leaves their
targets out. A model still chooses among the categories of all the targets.
"""

import random
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from app.design.study import default_instructions
from app.settings import Settings
from flaplab.answers import shipped_names
from flaplab.cards import find_card
from models.playing.evaluation import BUDGETS, evaluate
from models.targets import read_targets

TUNING = set(sorted(shipped_names())[::2])  # every other one of COCO's 80


def main(
    model: str,
    annotations: Path,
    images: Annotated[Path, typer.Option()],
    targets: Path | None = None,
    per_category: int | None = None,
    held_out: bool = False,
    clicks: list[int] | None = None,
    seed: int = 0,
):
    by_category = defaultdict(list)
    for target in read_targets(annotations, images, targets):
        by_category[target.category].append(target)
    rng = random.Random(seed)
    chosen = [
        target
        for category, own in sorted(by_category.items())
        if not (held_out and category in TUNING)
        for target in rng.sample(own, len(own))[:per_category]
    ]
    result = evaluate(
        find_card(model, Settings().models_folder),
        chosen,
        budgets=clicks or BUDGETS,
        instructions=default_instructions("flap"),
        categories=sorted(by_category),
    )
    typer.echo(result.model_dump_json())


if __name__ == "__main__":
    typer.run(main)
