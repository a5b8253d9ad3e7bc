"""Model cards: what a model is, what it has seen and how to load it. Reading one needs no torch."""

import hashlib
import json
import logging
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from flaplab.chat.settings import Chat
from flaplab.errors import InputError, NotFoundError, describe_invalid
from flaplab.text_files import decode_unicode

SHIPPED_FOLDER = Path(__file__).parent.parent / "models"
CARD_SUFFIX = ".card.json"
ENTRY_POINT_GROUP = "flaplab.models"
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,47}$"
# Of 64 bits. benchmarks/clicknet_phash.py measures the missed copies and the false matches.
NEAR_HASH_BITS = 6

ClickSource = Literal["own", "humanclick", "random", "randprior", "blur", "fullres"]
SOURCE_TITLES: dict[ClickSource, str] = {
    "humanclick": "humanclick",
    "random": "Random",
    "randprior": "RandPrior",
    "blur": "Blur",
    "fullres": "Fullres",
}

logger = logging.getLogger(__name__)


class TrainingPictures(BaseModel):
    """The pictures that a model learnt from. The two lists need not line up."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    coco_ids: list[int] = []
    phashes: list[Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]] = []
    abridged: bool = Field(False, description="Cut down to what matches one study's pictures")

    @property
    def known(self) -> bool:
        """A card that lists nothing does not say that the model learnt from nothing."""
        return bool(self.abridged or self.coco_ids or self.phashes)

    def includes(self, coco_id: int | None, phash: str) -> bool:
        return coco_id in self._id_set or bool(self._near(phash).any())

    def among(self, pictures: Collection[tuple[int | None, str]]) -> "TrainingPictures":
        """Short lists that say of these pictures, each a COCO id and a hash, what the whole do."""
        near = np.zeros(len(self.phashes), bool)
        for _, phash in pictures if self.phashes else ():
            near |= self._near(phash)
        return TrainingPictures(
            coco_ids=sorted(self._id_set.intersection(coco_id for coco_id, _ in pictures)),
            phashes=[self.phashes[place] for place in np.flatnonzero(near)],
            abridged=self.known,
        )

    def _near(self, phash: str) -> np.ndarray:
        distances = np.bitwise_count(np.frombuffer(self._packed, ">u8") ^ np.uint64(int(phash, 16)))
        return distances <= NEAR_HASH_BITS

    @cached_property
    def _id_set(self) -> frozenset[int]:
        return frozenset(self.coco_ids)

    @cached_property
    def _packed(self) -> bytes:
        return bytes.fromhex("".join(self.phashes))


class ModelCard(BaseModel):
    """Kept as `<name>.card.json`, beside the weights."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=NAME_PATTERN)
    title: str = Field(description="For legends and tables")
    description: str = ""
    loader: str = Field(
        pattern=r"^[\w.]+:\w+$", description="module:function, called with (card, device)"
    )
    config: dict[str, Any] = Field({}, description="Whatever the loader needs")
    chat: Chat | None = Field(
        None, description="For a vision-language model that is asked in words"
    )
    backbone: str | None = Field(None, description="A model that is fetched from the hub")
    weights: str | None = Field(None, description="A safetensors file in the card's folder")
    weights_sha256: str = Field("", description="Empty for a model without weights")
    replays: bool = Field(True, description="It can follow clicks that it did not choose")
    plays_alone: bool = Field(True, description="It can play without people's clicks")
    rates: bool = Field(False, description="It can play the expectation task")
    click_source: ClickSource = "own"
    sees: Literal["screen", "sharp", "annotations"] = Field(
        "screen", description="What participants see, the picture unblurred, or only its labels"
    )
    names_visible_objects: bool = Field(
        False, description="It has learnt to name an object in view, not only to guess a hidden one"
    )
    method: str = Field("", description="Sentences for a paper's methods: what else sets it apart")
    accuracy: dict[int, float] = Field({}, description="Mean per-category top-1, by clicks")
    data: str = Field("", description="What it was trained and measured on")
    licence: str = ""
    limits: str = ""
    categories: list[str] = Field(description="Every answer that it can give; empty if any word")
    trained_on: TrainingPictures = Field(TrainingPictures(), repr=False)
    folder: Path = Field(Path(), exclude=True, description="Where the card was read from")

    @property
    def weights_path(self) -> Path:
        if self.weights is None:
            raise InputError(f"The card of {self.name} names no weights")
        return self.folder / self.weights

    @property
    def caveat_on_visible_objects(self) -> str:
        """Why its accuracy says little of recognition. Empty if it is made for that."""
        if self.sees == "annotations":
            return "It reads only the other objects' annotations, and so never sees the object."
        if self.names_visible_objects:
            return ""
        return (
            "It was made to guess hidden objects, so it may make little or no use of the visible "
            "one."
        )

    @property
    def endpoint(self) -> str | None:
        """Where its pictures are sent, if it does not run on the worker."""
        return self.chat.endpoint if self.chat else None

    def was_trained_on(self, coco_id: int | None, phash: str) -> bool:
        """By COCO id, or by a hash near that of `flaplab.pictures.perceptual_hash`."""
        return self.trained_on.includes(coco_id, phash)

    def with_clicks(self, source: ClickSource) -> "ModelCard":
        """The same network, given its clicks by another source."""
        from_people = source == "humanclick"
        return self.model_copy(
            update={
                "name": f"{self.name}-{source}",
                "title": f"{self.title}-{SOURCE_TITLES[source]}",
                "click_source": source,
                "replays": from_people,
                "plays_alone": not from_people,
                "rates": False,
                "accuracy": {},
            }
        )


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_card(path: Path) -> ModelCard:
    try:
        card = ModelCard.model_validate_json(decode_unicode(path.read_bytes(), str(path)))
    except ValidationError as error:
        raise InputError(f"{path} is not a model card:\n{describe_invalid(error)}") from error
    return card.model_copy(update={"folder": path.parent})


def write_card(card: ModelCard, folder: Path) -> Path:
    """One field a line, so that the long lists do not bury the text."""
    lines = [
        f"  {json.dumps(field)}: {json.dumps(value, ensure_ascii=False)}"
        for field, value in card.model_dump(mode="json").items()
    ]
    path = folder / f"{card.name}{CARD_SUFFIX}"
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    return path


def available_cards(user_folder: Path) -> dict[str, ModelCard]:
    """Every name that a study may use. The card under `default` bears the model's real name."""
    shipped = [read_card(path) for path in sorted(SHIPPED_FOLDER.rglob(f"*{CARD_SUFFIX}"))]
    cards: dict[str, ModelCard] = {}
    if measured := [card for card in shipped if card.plays_alone and 8 in card.accuracy]:
        cards["default"] = max(measured, key=lambda card: card.accuracy[8])
    for card in [*shipped, *_added_cards(user_folder)]:
        if card.name in cards:
            logger.warning("Left out a second model named %s, in %s", card.name, card.folder)
            continue
        cards[card.name] = card
        if card.replays:
            for variant in map(card.with_clicks, SOURCE_TITLES):
                cards.setdefault(variant.name, variant)
    return cards


@cache
def retired_cards() -> dict[str, ModelCard]:
    """By their weights' hash, the cards of models that were once shipped: their plays remain."""
    cards = map(read_card, (SHIPPED_FOLDER / "retired").glob("*.json"))
    return {card.weights_sha256: card for card in cards}


def find_card(name: str, user_folder: Path) -> ModelCard:
    cards = available_cards(user_folder)
    if name.lower() in cards:
        return cards[name.lower()]
    network, _, ending = name.lower().rpartition("-")
    if network == "default" and ending in SOURCE_TITLES:
        hint = f"An ending needs the model's own name: {cards[network].name}-{ending}."
    elif network in cards and ending in SOURCE_TITLES:
        hint = f"{network} follows no clicks, so it takes no ending."
    else:
        hint = "`flaplab model list` shows them."
    raise NotFoundError(f"There is no model named {name!r}. {hint}")


def _added_cards(user_folder: Path) -> Iterator[ModelCard]:
    """A lab's trained models and plug-ins. A broken one must not stop studies of the others."""
    for path in sorted(user_folder.rglob(f"*{CARD_SUFFIX}")):
        try:
            yield read_card(path)
        except (ValueError, OSError) as error:
            logger.warning("Left out the model in %s: %s", path, error)
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            yield ModelCard.model_validate(entry.load())
        except Exception as error:
            logger.warning("Left out the model plug-in %s: %s", entry.value, error)
