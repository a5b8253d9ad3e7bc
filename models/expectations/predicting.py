"""Predicts likelihood and box for scenes that nobody rated."""

from typing import Any

import numpy as np
import pandas as pd

from flaplab.analysis.result import Result
from flaplab.errors import InputError
from flaplab.expectations.ratings import MEASURES, NUMBERS, with_sides
from models.expectations.features import Features, Matrix, Scenes, presence
from models.expectations.fitted import ExpectationModel


def predict(
    model: ExpectationModel,
    scenes: Scenes,
    features: Features,
    *,
    channels: str | None = None,
    allow_chance: bool = False,
) -> dict[str, Any]:
    """JSON-ready results under "predictions". `features` takes the model's `card.networks`."""
    if not scenes:
        raise InputError("There is no scene to predict.")
    wanted = _wanted_channels(model, channels, allow_chance)
    best, channels = wanted[0], _first_usable(model, features, wanted)
    table = prediction_table(model, scenes, expectations(model, scenes, features, channels))
    rated = dict(zip((s.name for s in scenes), were_rated(model, scenes, features), strict=True))
    table["rated"] = table["stimulus"].map(rated)
    notes = [f"Predicted by the {channels} model."]
    if guessed := model.card.at_chance.get(channels):
        notes.append(f"On held-out scenes it was no better than chance for {', '.join(guessed)}.")
    if best != channels:
        notes.append(f"{best} fitted better, but needs the hits of {model.card.detector}.")
    if "N" in channels:
        notes.append(f"Nontarget objects: {features.object_source(scenes)}.")
    if count := sum(rated.values()):
        notes.append(
            f"The model was fitted to {count:,} of these scenes; they are marked as rated."
        )
    result = Result({"predictions": table}, "category", model.card.observer, notes, needs="a scene")
    return {"predictions": result.to_json() | {"channels": channels}}


def expectations(
    model: ExpectationModel, scenes: Scenes, features: Features, channels: str
) -> Matrix:
    """A column a category and measure, within the rated range; NaN where none was fitted."""
    card = model.card
    if "C" in channels and features.scene_network.recipe != card.scene_recipe:
        raise InputError(
            f"The model was not fitted with this {features.scene_network.title}. Fit it again."
        )
    extract = {
        "T": lambda: features.target(scenes, card.target_categories),
        "N": lambda: presence(features.objects(scenes), card.nontargets),
        "C": lambda: features.coarse(scenes),
    }
    parts = (extract[name]() @ model.weights[f"{channels}.{name}"] for name in channels)
    return np.clip(sum(parts, model.weights[f"{channels}.offset"]), *model.weights["range"])


def were_rated(model: ExpectationModel, scenes: Scenes, features: Features) -> list[bool]:
    """By perceptual hash, since a copy of a rated picture may have another name and size."""
    return [model.card.rated.includes(None, phash) for phash in features.phashes(scenes)]


def prediction_table(model: ExpectationModel, scenes: Scenes, values: Matrix) -> pd.DataFrame:
    """A row a scene and category, in the units of ratings.csv."""
    categories = model.card.categories
    index = pd.MultiIndex.from_product(
        [[scene.name for scene in scenes], categories], names=["stimulus", "category"]
    )
    values = np.clip(values, *model.weights["range"]).reshape(-1, len(MEASURES))
    shapes = np.repeat([scene.size[1] / scene.size[0] for scene in scenes], len(categories))
    table = with_sides(pd.DataFrame(values, index, list(MEASURES)), shapes)[NUMBERS]
    unfitted = (", ".join(np.array(list(MEASURES))[row]) for row in np.isnan(values))
    return table.assign(gap=[f"no model of {u}" if u else None for u in unfitted]).reset_index()


def _wanted_channels(model: ExpectationModel, asked: str | None, allow_chance: bool) -> list[str]:
    card = model.card
    wanted = [name for name in card.ranking if asked is None or set(name) == set(asked.upper())]
    if not wanted:
        raise InputError(f"The fitted channels are {', '.join(card.ranking)}, but not {asked}.")
    better = [name for name in card.ranking if card.beats_chance(name)]
    if allow_chance or (wanted := [name for name in wanted if name in better]):
        return wanted
    advice = f"Choose {' or '.join(better)}" if better else "Fit it to more scenes or raters"
    raise InputError(
        f"On held-out scenes, {f'the {asked} model was no' if asked else 'no model was'} better "
        f"than chance, so its predictions would mean nothing. {advice}. To predict all the same, "
        "tick the box on the page or add --allow-chance."
    )


def _first_usable(model: ExpectationModel, features: Features, wanted: list[str]) -> str:
    card = model.card
    for channels in wanted:
        if "T" not in channels or features.detector.title == card.detector:
            return channels
    raise InputError(f"Target features need the hits of {card.detector}, as in the fit.")
