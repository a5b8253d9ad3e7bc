"""The options of a forced choice, drawn so that they say nothing about which one is right.

Distractors that were drawn evenly would: a common category is the answer more often than it is a
distractor. Here the categories lie round a circle, each on an arc as long as its share of the
stimuli. The options are the categories under equally spaced points, one of which falls anywhere on
the target's arc. Each turn of the points is then as likely whichever of them marks the target.
"""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from flaplab.answers.categories import category_names
from flaplab.answers.text import normalise

T = TypeVar("T")


class OptionPool:
    """Made from the category of each stimulus. Spellings of one name, as Dog and dog, are one."""

    def __init__(self, categories: Iterable[str]) -> None:
        spellings = Counter(categories)
        commonest_last = sorted(spellings, key=lambda name: (spellings[name], name))
        self._spelling = {normalise(name): name for name in commonest_last}
        self.counts: Counter[str] = Counter()
        for name, count in spellings.items():
            self.counts[self.option_for(name)] += count
        self.names = tuple(sorted(self.counts))

    def option_for(self, category: str) -> str:
        return self._spelling[normalise(category)]

    def too_common(self, count: int) -> str | None:
        """A category that beats chance for whoever always picks it, however options are drawn."""
        name, stimuli = self.counts.most_common(1)[0]
        return name if stimuli * count > self.counts.total() and count < len(self.names) else None

    def draw(self, category: str, count: int, seed: str) -> tuple[str, ...]:
        """`count` options in a random order, one of them for `category`."""
        if count > len(self.names):
            raise ValueError(f"{count} options need as many categories, not {len(self.names)}")
        rng, lengths = random.Random(seed), self._arc_lengths(count)
        target, spacing = self.option_for(category), sum(lengths.values())
        point, end, options = int(rng.random() * count * lengths[target]), 0, []
        for name in (target, *_shuffled([name for name in self.names if name != target], rng)):
            end += count * lengths[name]
            if point < end:
                options.append(name)
                point += spacing
        return tuple(_shuffled(options, rng))

    def _arc_lengths(self, count: int) -> Mapping[str, int]:
        """No arc may reach from one point to the next."""
        lengths: dict[str, int] = self.counts
        while max(lengths.values()) > (longest := sum(lengths.values()) // count):
            lengths = {name: min(length, longest) for name, length in lengths.items()}
        return lengths


def reordered(options: Sequence[str], seed: str) -> tuple[str, ...]:
    return tuple(_shuffled(options, random.Random(seed)))


def _shuffled(items: Sequence[T], rng: random.Random) -> list[T]:
    """Of a generator's methods, Python keeps only `random` the same from release to release."""
    return sorted(items, key=lambda _: rng.random())


def choose(
    options: Sequence[str], guess: str, probabilities: Mapping[str, float]
) -> tuple[str, dict[str, float]]:
    """A model's pick among the options, and its probabilities over them, which sum to one.

    A guess that names an option stands. Otherwise the likeliest option is picked, and if the model
    gives none of them any probability, its guess stays what it was: a wrong answer.
    """
    known = _by_key((*probabilities, guess))
    names = {option: _name_among(known, option) for option in options}
    weights = {option: probabilities.get(name or "", 0.0) for option, name in names.items()}
    total = sum(weights.values())
    shares = {option: weight / total for option, weight in weights.items()} if total else {}
    said = normalise(guess)
    named = [option for option, name in names.items() if name and normalise(name) == said]
    if guess in options or not (named or shares):
        return guess, shares
    return named[0] if named else max(shares, key=shares.__getitem__), shares


@lru_cache(256)
def _by_key(names: tuple[str, ...]) -> dict[str, str]:
    return {normalise(name): name for name in reversed(names)}


def _name_among(known: Mapping[str, str], option: str) -> str | None:
    """A model's own name for an option, such as couch for sofa."""
    if (key := normalise(option)) in known:
        return known[key]
    keys = map(normalise, category_names(option))
    return next((known[key] for key in keys if key in known), None)
