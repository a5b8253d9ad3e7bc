"""Deals stimulus-by-condition cells into places: one list of trials for each participant.

The places are balanced as a whole and a vacated place goes to the next arrival, so the balance
does not depend on who finishes, or in what order.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from flaplab.edge_colouring import colour_edges

BATCH_TRIALS = 20_000  # at least this many are given their conditions at a time


class Cell(NamedTuple):
    stimulus: int
    condition: int


Place = list[Cell]
Photographs = Mapping[int, Hashable]  # each stimulus's photograph


def deal_places(
    photographs: Photographs, conditions: Sequence[int], trials: int, seed: int
) -> Iterator[Place]:
    """Endless places of `trials` cells, each with no photograph twice.

    A place has every condition within one time of every other. After any number of places, so
    has every cell been dealt, unless a photograph has more targets than `most_targets_in_balance`.
    """
    by_photograph: dict[Hashable, list[int]] = defaultdict(list)
    for stimulus, photograph in photographs.items():
        by_photograph[photograph].append(stimulus)
    if trials > len(by_photograph):
        raise ValueError(
            f"{trials} trials need as many photographs; there are {len(by_photograph)}"
        )
    rng = np.random.default_rng(seed)
    batches = _stimulus_batches([*by_photograph.values()], len(conditions), trials, rng)
    cell = cache(Cell)  # millions of trials share a few cells
    cells = chain.from_iterable(
        map(cell, stimuli.tolist(), np.take(conditions, indices).tolist())
        for stimuli, indices in _with_conditions(batches, len(conditions), trials, rng)
    )
    while True:
        yield list(islice(cells, trials))


def most_targets_in_balance(stimuli: int, trials: int) -> int:
    """A person sees a photograph once, so one with more targets than this falls behind."""
    return stimuli // trials


def _stimulus_batches(
    targets: list[list[int]], conditions: int, trials: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The stimuli of one place after another, in batches that may end inside a place.

    A photograph with too many targets is in every place, and they take turns. Each of the other
    stimuli is in a batch equally often, and a whole number of times for each condition.
    """
    targets = sorted(targets, key=len)
    stimuli, shared, crowded = sum(map(len, targets)), trials, []
    while len(targets[-1]) > most_targets_in_balance(stimuli, shared):
        crowded.append(rng.permutation(targets.pop()))
        stimuli, shared = stimuli - len(crowded[-1]), shared - 1
    laps = _laps(targets, shared, rng)
    laps_a_batch = conditions * -(-BATCH_TRIALS * shared // (trials * stimuli * conditions))
    start = 0
    for batch in count(1):
        whole_places, rest = divmod(batch * laps_a_batch * stimuli, shared)
        place, slot = np.divmod(np.arange(start, whole_places * trials + rest), trials)
        dealt = np.empty_like(place)
        dealt[slot < shared] = np.concatenate([*islice(laps, laps_a_batch)])
        for own_slot, own in enumerate(crowded, shared):
            turns = slice((own_slot - start) % trials, None, trials)
            dealt[turns] = own[place[turns] % len(own)]
        start += len(dealt)
        yield dealt


def _laps(targets: list[list[int]], trials: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Every stimulus once, again and again, so that no place of `trials` has a photograph twice.

    A lap's places are the columns of a table, which is filled row by row with one photograph's
    targets after another. The place that the last lap began has only the top rows left, so the
    photographs that it holds come last.
    """
    stimuli = np.concatenate(targets)
    photograph = np.arange(len(targets)).repeat([len(own) for own in targets])

    @cache
    def filling_order(begun: int) -> np.ndarray:
        column, row = np.divmod(np.arange(len(stimuli)) + begun, trials)
        row[: trials - begun] -= begun
        unfinished = (len(stimuli) + begun) % trials
        row[len(stimuli) - unfinished :] += trials - unfinished
        return np.lexsort((column, row)).argsort()

    held = photograph[:0]
    while True:
        rank = rng.permutation(len(targets))
        rank[held] += len(targets)
        lap = (rank[photograph] + rng.random(len(stimuli))).argsort()[filling_order(len(held))]
        held = photograph[lap[len(lap) - (len(held) + len(lap)) % trials :]]
        yield stimuli[lap]


def _with_conditions(
    batches: Iterable[np.ndarray], conditions: int, trials: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each batch, with the index of each trial's condition.

    A place's trials are cut into runs of as many as there are conditions, and so are a stimulus's.
    A trial is then an edge between two runs, and an edge colouring repeats no condition in a run.
    """
    span = trials * max(1, conditions // trials)  # short places share a run
    start, begun = 0, np.empty(0, int)  # the conditions of the run that the last batch began
    for stimuli in batches:
        opens_run = np.arange(start, start + len(stimuli) + 1) % span % conditions == 0
        place_run = opens_run.cumsum() - opens_run[0]
        chosen = colour_edges(place_run[:-1], _runs(stimuli, conditions), conditions, rng)
        # Conditions can change names within a batch, which lets its first run carry on the last.
        first = chosen[place_run[:-1] == 0]
        names = np.empty(conditions, int)
        names[_to_front(first, conditions)] = _to_front(begun, conditions)[::-1]
        chosen = names[chosen]
        start, begun = start + len(stimuli), chosen[place_run[:-1] == place_run[-1]]
        yield stimuli, chosen


def _runs(values: np.ndarray, length: int) -> np.ndarray:
    """A number for each value's first `length` occurrences, another for its next, and so on."""
    order = values.argsort(kind="stable")
    occurrence = np.arange(len(values)) - values[order].searchsorted(values[order])
    runs = np.empty_like(order)
    runs[order] = (occurrence % length == 0).cumsum() - 1
    return runs


def _to_front(some: np.ndarray, below: int) -> np.ndarray:
    return np.append(some, np.setdiff1d(np.arange(below), some))


def places_after(
    stored: Iterable[Iterable[Cell]], places: Iterator[Place], photographs: Photographs
) -> Iterator[Place]:
    """What follows in `places` once as many as are `stored` have gone by.

    Stored places may have been dealt in another way. A cell that they have put ahead gives way to
    the least dealt one of its condition.
    """
    dealt: Counter[Cell] = Counter()
    for cells in stored:
        dealt.update(cells)
        next(places)
    if not dealt:
        yield from places
    least_dealt: dict[int, set[Cell]] = defaultdict(set)
    for place in places:
        tally = _Tally(place, photographs)
        for slot, cell in enumerate(place):
            due = least_dealt[cell.condition]
            if not due:
                alike = [Cell(stimulus, cell.condition) for stimulus in photographs]
                fewest = min(dealt[each] for each in alike)
                due.update(each for each in alike if dealt[each] == fewest)
            if cell not in due:
                tally.replace(slot, next((each for each in due if tally.takes(cell, each)), cell))
            due.discard(place[slot])
            dealt[place[slot]] += 1
        yield place


def trade_away(
    places: Sequence[Place],
    photographs: Photographs,
    seen: Collection[Hashable],
    kinds: Mapping[int, Hashable] | None = None,
) -> list[Place] | None:
    """Rid the first place of `seen` photographs by swapping cells with the other places.

    The places hold the same cells between them afterwards, and each one's conditions are as even
    as before. Given the stimuli's `kinds`, only cells of one kind and condition are swapped. None
    if no such swaps were found.
    """
    own, *partners = tallies = [_Tally(list(place), photographs) for place in places]
    for position, unwanted in enumerate(own.place):
        if photographs[unwanted.stimulus] not in seen:
            continue
        offers = (
            (partner, slot, cell)
            for partner in partners
            for slot, cell in enumerate(partner.place)
            if photographs[cell.stimulus] not in seen
            and (not kinds or _alike(cell, unwanted, kinds))
            and own.takes(unwanted, cell)
            and partner.takes(cell, unwanted)
        )
        if not (offer := next(offers, None)):
            return None
        partner, slot, cell = offer
        own.replace(position, cell)
        partner.replace(slot, unwanted)
    return [tally.place for tally in tallies]


def _alike(first: Cell, second: Cell, kinds: Mapping[int, Hashable]) -> bool:
    return first.condition == second.condition and kinds[first.stimulus] == kinds[second.stimulus]


class _Tally:
    """A place with its photographs and conditions counted, to tell what may replace a cell."""

    def __init__(self, place: Place, photographs: Photographs) -> None:
        self.place, self._photographs = place, photographs
        self._shown = {photographs[cell.stimulus] for cell in place}
        self._counts = Counter(cell.condition for cell in place)

    def takes(self, old: Cell, new: Cell) -> bool:
        photograph = self._photographs[new.stimulus]
        free = photograph not in self._shown or photograph == self._photographs[old.stimulus]
        fewer = self._counts[new.condition] < self._counts[old.condition]
        return free and (fewer or new.condition == old.condition)

    def replace(self, slot: int, new: Cell) -> None:
        old, self.place[slot] = self.place[slot], new
        self._shown.remove(self._photographs[old.stimulus])
        self._shown.add(self._photographs[new.stimulus])
        self._counts[old.condition] -= 1
        self._counts[new.condition] += 1


def trial_order(place: Place, seed: int) -> Place:
    return random.Random(seed).sample(place, len(place))
