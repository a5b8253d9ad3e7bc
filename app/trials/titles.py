"""The cards of a plan's models, and what pages and figures call each model."""

import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import TTLCache, cached

from app.records.plans import Plan
from app.settings import Settings
from flaplab.cards import ModelCard, available_cards

if TYPE_CHECKING:
    from app.trials.feed import Feed

Cards = Mapping[str, ModelCard | None]
CARD_SECONDS = 30


def cards_of(settings: Settings, plan: Plan) -> Cards:
    """By the name that the study uses. A version that kept none has the installed one, or None."""
    return {
        model: pin.frozen_card or _installed(settings.models_folder).get(pin.card)
        for model, pin in plan.versions[0].pins.items()
    }


def describing_card(feed: "Feed", model: str) -> ModelCard | None:
    """None if the only card at hand is that of a later model of the same name."""
    card, pin = feed.catalogue.cards[model], feed.plan.versions[0].pins[model]
    return card if card and card.weights_sha256 == pin.weights else None


@cached(TTLCache(1, CARD_SECONDS), lock=threading.Lock())
def _installed(folder: Path) -> dict[str, ModelCard]:
    """Kept for a while, since cards list their training pictures and every visitor asks."""
    return available_cards(folder)


def model_titles(cards: Cards) -> dict[str, str]:
    """A model keeps its name if it has no card, or shares its title with another."""
    titles = {model: card.title if card else model for model, card in cards.items()}
    uses = Counter(titles.values())
    return {model: title if uses[title] == 1 else model for model, title in titles.items()}


def titles_of(feed: "Feed") -> dict[str, str]:
    """By observer: a model's replays are named as the model is, with the same ending."""
    titles = model_titles(feed.catalogue.cards)
    players = feed.plan.players | feed.plan.replayers
    return {
        name: titles[player.model] + name.removeprefix(player.model)
        for name, player in players.items()
    }
