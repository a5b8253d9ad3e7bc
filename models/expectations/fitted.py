"""A fitted model, kept as model.json and model.safetensors."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from flaplab.cards import TrainingPictures
from flaplab.errors import InputError, describe_invalid
from flaplab.expectations.choices import CARD_FILE, WEIGHTS_FILE, Networks
from models.expectations.features import Matrix


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    observer: Literal["human", "simulated"]
    categories: list[str] = Field(description="The weights have five columns for each")
    ranking: list[str] = Field(description="The fitted combinations, best at likelihood first")
    networks: Networks
    scene_recipe: str = Field(description="The scene network's name, or its file's SHA-256")
    detector: str = Field(description="Whose hits the target features summarise")
    target_categories: list[str] = Field(description="Those that the detector knew")
    nontargets: list[str]
    at_chance: dict[str, list[str]] = Field(
        {}, description="For each combination, the categories that it predicts no better"
    )
    scene_labels: list[str] = Field([], description="The kinds of the rated scenes, where given")
    rated: TrainingPictures = Field(repr=False)
    weights_sha256: str = ""

    def beats_chance(self, channels: str) -> bool:
        """For some category. Cards from before 0.3.0 do not say, and pass."""
        return len(self.at_chance.get(channels, ())) < len(self.categories)


@dataclass(frozen=True)
class ExpectationModel:
    card: Card
    # Those of `ComponentRegression.weights`, and "range": each column's lowest and highest mean.
    weights: dict[str, Matrix]

    def pack(self) -> tuple[bytes, bytes]:
        """The content of its card's file, and of its weights'."""
        content = safetensors.numpy.save(
            {name: np.ascontiguousarray(array) for name, array in self.weights.items()},
            metadata={"observer": self.card.observer},
        )
        card = self.card.model_copy(update={"weights_sha256": hashlib.sha256(content).hexdigest()})
        return card.model_dump_json(indent=1).encode(), content

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in zip((CARD_FILE, WEIGHTS_FILE), self.pack(), strict=True):
            (folder / name).write_bytes(content)


def load_model(folder: Path) -> ExpectationModel:
    for name in (CARD_FILE, WEIGHTS_FILE):
        if not (folder / name).is_file():
            raise InputError(
                f"{folder} has no {name}. Give the folder that `flaplab expectations fit` wrote."
            )
    return model_from((folder / CARD_FILE).read_bytes(), (folder / WEIGHTS_FILE).read_bytes())


def model_from(card_file: bytes, weights: bytes) -> ExpectationModel:
    try:
        card = Card.model_validate_json(card_file)
    except ValidationError as error:
        raise InputError(
            f"{CARD_FILE} is not an expectation model:\n{describe_invalid(error)}"
        ) from error
    if hashlib.sha256(weights).hexdigest() != card.weights_sha256:
        raise InputError(f"{WEIGHTS_FILE} is not the file that {CARD_FILE} describes.")
    return ExpectationModel(card, safetensors.numpy.load(weights))
