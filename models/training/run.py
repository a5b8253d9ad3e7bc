"""A whole training run: from targets to weights with a card."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from flaplab.annotations.boxes import Target
from flaplab.errors import InputError
from models.checkpoints import Checkpoint
from models.clicknet.backbone import Backbone, layers_sha256, read_layers
from models.clicknet.encoders import encoder_maker
from models.examples import draw_balanced, hash_pictures, targets_digest, training_pictures
from models.hub import hub_file
from models.progress import console
from models.saving import claim_folder
from models.training.curves import write_curves
from models.training.epochs import Epochs
from models.training.feature_cache import CachedLessons, FeatureFiles
from models.training.learner import Learner
from models.training.lessons import Lessons, LiveLessons
from models.training.publishing import publish
from models.training.ranks import Rank
from models.training.recipe import Recipe

VALIDATION_PER_CATEGORY = 12


def train(
    recipe: Recipe,
    *,
    targets: Sequence[Target],
    validation: Sequence[Target] = (),
    models_folder: Path,
    cache_folder: Path,
    rank: Rank,
    workers: int = 0,
    overwrite: bool = False,
) -> Path:
    """Train, or resume an unfinished run, and return the model's folder."""
    folder = claim_folder(recipe.name, models_folder, overwrite=overwrite)
    layers = read_layers(recipe.backbone_file or hub_file(recipe.backbone))
    backbone_sha256 = layers_sha256(layers)
    rng = np.random.default_rng(recipe.seed)
    if recipe.cache_features:  # every epoch then holds the same targets
        targets = draw_balanced(targets, recipe.per_category, rng)
    targets, hashes = _readable(targets, rank)
    counts = Counter(target.category for target in targets)
    if len(counts) < 2:
        raise InputError("Training needs readable targets of at least two categories.")
    categories, seen = sorted(counts), training_pictures(targets, hashes)
    validation = [target for target in validation if target.category in counts]
    validation, hashes = _readable(draw_balanced(validation, VALIDATION_PER_CATEGORY, rng), rank)
    unseen = [t for t in validation if not seen.includes(t.coco_id, hashes[t.path])]
    if left_out := len(validation) - len(unseen):
        console.print(f"Left out {left_out} validation targets whose pictures are trained on")

    torch.manual_seed(recipe.seed)
    in_an_epoch = [min(counts[category], recipe.per_category) for category in categories]
    learner = Learner(recipe, Backbone(layers), in_an_epoch).to(rank.device)
    make_encoder = encoder_maker(learner.backbone)
    lessons: Lessons = LiveLessons(recipe, make_encoder(), rank.device, workers)
    if recipe.cache_features:
        files = FeatureFiles(cache_folder / "features", recipe, backbone_sha256)
        lessons = CachedLessons(files, rank.device, workers)
    epochs = Epochs(recipe, learner, lessons, categories, rank)
    checkpoint = Checkpoint(
        folder / "checkpoint.safetensors",
        recipe.model_dump(mode="json")
        | {"targets": targets_digest(targets), "validation": targets_digest(unseen)},
        learner.trained_tensors(),
        epochs.optimizer,
        epochs.scaler,
    )
    history = checkpoint.restore(overwrite=overwrite)
    if history:
        console.print(f"Resuming after epoch {len(history)}")
    if isinstance(lessons, CachedLessons):
        lessons.fill(rank.share([*targets, *unseen]), make_encoder)
        rank.gather(None)

    for epoch in range(len(history), recipe.epochs):
        started = time.perf_counter()
        rng = np.random.default_rng([recipe.seed, epoch])
        scores = epochs.learn(draw_balanced(targets, recipe.per_category, rng), epoch)
        scores |= epochs.measure(unseen) if unseen else {}
        history.append({"epoch": epoch + 1, **scores, "seconds": time.perf_counter() - started})
        if rank.leads:
            checkpoint.save(history)
            write_curves(history, folder)
        # After saving, so that whoever stops the run on reading this keeps the epoch.
        console.print(", ".join(f"{k.replace('_', ' ')} {v:.4g}" for k, v in history[-1].items()))
    if rank.leads:
        publish(recipe, learner, categories, seen, backbone_sha256, folder)
    return folder


def _readable(targets: Sequence[Target], rank: Rank) -> tuple[list[Target], dict[Path, str]]:
    """Decode every picture now, so that a damaged one cannot stop the run hours later."""
    paths = list(dict.fromkeys(target.path for target in targets))
    shares = rank.gather(hash_pictures(rank.share(paths)) if paths else {})
    hashes = {path: phash for share in shares for path, phash in share.items()}
    return [target for target in targets if target.path in hashes], hashes
