"""Deals places for a design of several factors, some of which may be attributes of the stimuli.

A treatment is one level of every factor. Each place is first given its treatments. Each treatment
then goes through its stimuli in laps, so that no cell gets ahead of another.
"""

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import islice, product

import numpy as np

from flaplab.allocation import Cell, Photographs, Place

Levels = tuple[Hashable, ...]

MOST_SWAPS = 20_000
MOST_TRIES = 30
MOST_OWED = 3  # how many missed laps a stimulus may make up for in one


def group_of_place(number: int, groups: int, seed: int) -> int:
    """Each run of as many places as there are groups has every group once, in a random order."""
    block, position = divmod(number, groups)
    return random.Random(f"{seed} {block}").sample(range(groups), groups)[position]


def deal_crossed(
    photographs: Photographs,
    kinds: Mapping[int, Levels],
    conditions: Mapping[int, Levels],
    *,
    trials: int,
    count: int,
    seed: int,
    stored: Sequence[Place] = (),
) -> list[Place]:
    """`count` places to follow those `stored`, each with no photograph twice.

    `kinds` has each stimulus's levels, and `conditions` each condition's. A place has every
    treatment, and every level of each factor, within one time of its share. So has every cell of a
    treatment been dealt, after any number of places, if the photographs allow it.
    """
    rng = np.random.default_rng(seed)
    photograph = dict(zip(photographs, _numbered([*photographs.values()]).tolist(), strict=True))
    of_kind: dict[Levels, list[int]] = defaultdict(list)
    for stimulus in photographs:
        of_kind[kinds[stimulus]].append(stimulus)
    keys = list(product(of_kind, conditions))
    turns = _turns([(*kind, *conditions[condition]) for kind, condition in keys], trials, rng)
    starts = np.arange(len(keys)).reshape(len(conditions), -1)[rng.permutation(len(conditions))]
    orders = {kind: _Order(own, photograph, seed) for kind, own in of_kind.items()}
    treatments = {
        (kind, condition): _Treatment(orders[kind], condition, start / len(keys))
        for (kind, condition), start in zip(keys, starts.T.ravel(), strict=True)
    }
    for stimulus, condition in (cell for place in stored for cell in place):
        treatments[kinds[stimulus], condition].owed[stimulus] -= 1

    dealer = _Dealer(photograph, random.Random(seed))
    for number in range(len(stored), len(stored) + count):
        dealer.places.append({})
        for kind, condition in (keys[turn] for turn in rng.permutation(turns[number % len(turns)])):
            # A stimulus of another kind is the last resort.
            if not dealer.give(treatments[kind, condition]) and not any(
                dealer.give(treatments[other, condition]) for other in of_kind
            ):
                raise ValueError(f"{trials} trials need as many photographs")
    return [
        [Cell(lap.given[shown][number], lap.treatment.condition) for shown, lap in place.items()]
        for number, place in enumerate(dealer.places)
    ]


class _Order:
    """The stimuli of one kind round a circle, with a photograph's targets far apart."""

    def __init__(self, stimuli: list[int], photograph: Mapping[int, int], seed: int) -> None:
        self.stimuli, self._seed = stimuli, seed
        self._photograph = np.array([photograph[each] for each in stimuli])
        self._photographs = max(photograph.values()) + 1
        targets = np.bincount(self._photograph)
        ranks = self._photograph.argsort(kind="stable").argsort()
        self._apart = ranks / targets[self._photograph] % 1

    def of_lap(self, lap: int, start: float) -> list[int]:
        """Treatments start at even steps round it, so that stimuli are shown evenly too."""
        drawn = np.random.default_rng([self._seed, lap]).permutation(self._photographs)
        ranks = np.unique(drawn[self._photograph], return_inverse=True)[1]
        around = ((ranks + 0.5) / (ranks.max() + 1) + self._apart - start) % 1
        return np.take(self.stimuli, around.argsort()).tolist()


class _Treatment:
    def __init__(self, order: _Order, condition: int, start: float) -> None:
        self.order, self.condition, self._start = order, condition, start
        self.owed = dict.fromkeys(order.stimuli, 0)
        self.lap, self._laps = _Lap(self, []), 0

    def begin_lap(self) -> None:
        """What the last lap could not place comes first."""
        owed = self.owed
        while self.lap.due:
            owed[self.lap.due.pop()] += 1
        laps = max(1, 1 - max(owed.values()))
        self._laps += laps
        order = sorted(self.order.of_lap(self._laps, self._start), key=owed.__getitem__)
        due = []
        for stimulus in order:
            times = min(max(0, owed[stimulus] + laps), MOST_OWED)
            owed[stimulus] += laps - times
            due += [stimulus] * times
        self.lap = _Lap(self, due)


class _Lap:
    def __init__(self, treatment: _Treatment, due: list[int]) -> None:
        self.treatment = treatment
        self.due = due  # the next is last
        self.given: dict[int, dict[int, int]] = defaultdict(dict)  # by photograph, then by place


class _Dealer:
    def __init__(self, photograph: Mapping[int, int], rng: random.Random) -> None:
        self._photograph, self._rng = photograph, rng
        self.places: list[dict[int, _Lap]] = []  # the lap that gave each of their photographs

    def give(self, treatment: _Treatment) -> bool:
        """Adds a trial to the newest place, if the treatment has a photograph for it."""
        if self._give_due(treatment.lap):
            return True
        for _ in range(MOST_OWED):
            treatment.begin_lap()
            if self._give_due(treatment.lap):
                return True
        return self._give_any(treatment, {treatment.order})

    def _give_any(self, treatment: _Treatment, asked: set[_Order]) -> bool:
        """Due or not. Where scenes lack some versions, another kind may have to give one up."""
        number, owed = len(self.places) - 1, treatment.owed
        place, photograph = self.places[number], self._photograph
        for stimulus in sorted(owed, key=lambda each: (photograph[each] in place, -owed[each])):
            if holder := place.get(photograph[stimulus]):
                if holder.treatment.order in asked:
                    continue
                asked.add(holder.treatment.order)
                if not self._give_any(holder.treatment, asked):
                    continue
                holder.treatment.owed[self._take(holder, photograph[stimulus], number)] += 1
            owed[stimulus] -= 1
            self._put(treatment.lap, stimulus, number)
            return True
        return False

    def _give_due(self, lap: _Lap) -> bool:
        number = len(self.places) - 1
        place, photograph = self.places[number], self._photograph
        for index in reversed(range(len(lap.due))):
            if photograph[lap.due[index]] not in place:
                self._put(lap, lap.due.pop(index), number)
                return True
        for stimulus in lap.due[-MOST_TRIES:]:
            shown = photograph[stimulus]
            alike = place[shown].treatment.order.stimuli
            start = self._rng.randrange(len(alike))
            unseen = (photograph[each] for each in alike[start:] + alike[:start])
            unseen = (each for each in unseen if each not in place)
            if any(self._exchange(shown, other) for other in islice(unseen, MOST_TRIES)):
                lap.due.remove(stimulus)
                self._put(lap, stimulus, number)
                return True
        return False

    def _exchange(self, old: int, new: int) -> bool:
        """Has the newest place show the photograph `new` for `old`, and keeps every lap whole.

        The lap that gave it `old` hands that to the place that had `new`. If that place has `old`
        already, it goes on in the same way: this is the chain of König's edge colouring.
        """
        chain: list[tuple[_Lap, int, int | None]] = []
        at: int | None = len(self.places) - 1
        visited = set()
        while at is not None and old in self.places[at]:
            visited.add(at)
            lap = self.places[at][old]
            other = next((each for each in lap.given[new] if each not in visited), None)
            if other is None and new not in map(self._photograph.get, lap.due):
                return False
            chain.append((lap, at, other))
            at = other
        moves = []
        for lap, own, other in chain:
            handed = self._take(lap, old, own)
            if other is None:
                index = [self._photograph[each] for each in lap.due].index(new)
                moves.append((lap, lap.due.pop(index), own))
                lap.due.append(handed)
            else:
                moves += [(lap, self._take(lap, new, other), own), (lap, handed, other)]
        for move in moves:
            self._put(*move)
        return True

    def _put(self, lap: _Lap, stimulus: int, number: int) -> None:
        lap.given[self._photograph[stimulus]][number] = stimulus
        self.places[number][self._photograph[stimulus]] = lap

    def _take(self, lap: _Lap, shown: int, number: int) -> int:
        del self.places[number][shown]
        return lap.given[shown].pop(number)


def _numbered(values: Sequence[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])


def _turns(treatments: Sequence[Levels], trials: int, rng: np.random.Generator) -> np.ndarray:
    """A row of treatments for each place, to be gone through again and again.

    A place has every treatment equally often and then some more, which go round in laps. Those of
    a lap change places until each place has its share of every level of every factor.
    """
    total = len(treatments)
    whole, rest = divmod(trials, total)
    every = np.tile(np.arange(total), whole)
    if not rest:
        return every[None]
    levels = (_numbered(factor) for factor in zip(*treatments, strict=True))
    has_level = np.hstack([np.eye(each.max() + 1, dtype=int)[each] for each in levels])
    extra = np.resize(rng.permutation(total), math.lcm(total, rest))
    place_of = np.arange(len(extra)) // rest
    holds = np.zeros((len(extra) // rest, total), bool)
    holds[place_of, extra] = True
    excess = holds @ has_level - rest * has_level.mean(axis=0)
    for _ in range(MOST_SWAPS):
        uneven = np.flatnonzero((np.abs(excess) > 1 - 1e-9).any(axis=1))
        if not len(uneven):
            break
        place = rng.choice(uneven)
        own = place * rest + rng.integers(rest)
        lap = np.arange(total) + own // total * total
        others = lap[~holds[place, extra[lap]] & ~holds[place_of[lap], extra[own]]]
        change = has_level[extra[others]] - has_level[extra[own]]
        worse = (change * (excess[place] - excess[place_of[others]] + change)).sum(axis=1)
        worse = worse + rng.random(len(others)) / 10
        if not len(others) or worse.min() > (1.5 if rng.random() < 0.02 else 0.5):
            continue  # now and then a step back is allowed, to get out of a dead end
        best = worse.argmin()
        pair = [own, others[best]]
        excess[place_of[pair]] += [change[best], -change[best]]
        holds[place_of[pair], extra[pair]] = False
        extra[pair] = extra[pair[::-1]]
        holds[place_of[pair], extra[pair]] = True
    return np.hstack([np.tile(every, (len(holds), 1)), extra.reshape(-1, rest)])
