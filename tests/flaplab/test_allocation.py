from collections import Counter
from itertools import chain, islice, product
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flaplab.allocation import (
    Cell,
    deal_places,
    most_targets_in_balance,
    places_after,
    trade_away,
    trial_order,
)


def photographs_with(targets):
    owners = [photograph for photograph, count in enumerate(targets) for _ in range(count)]
    return dict(enumerate(owners))


def spread(things, kinds):
    counts = Counter(things)
    return max(counts[kind] for kind in kinds) - min(counts[kind] for kind in kinds)


def is_fair(place, photographs, conditions):
    """No photograph twice, and the conditions within one."""
    distinct = len({photographs[cell.stimulus] for cell in place}) == len(place)
    return distinct and spread((cell.condition for cell in place), conditions) <= 1


@given(
    st.lists(st.integers(1, 4), min_size=1, max_size=15),
    st.integers(1, 7),
    st.integers(0, 2**31 - 1),
    st.data(),
)
def test_people_and_cells_stay_within_one_after_every_place(targets, levels, seed, data):
    photographs, conditions = photographs_with(targets), [2**level for level in range(levels)]
    trials = data.draw(st.integers(1, len(targets)))
    crowded = max(targets) > most_targets_in_balance(len(photographs), trials)
    dealt = []
    with patch("flaplab.allocation.BATCH_TRIALS", 50):  # so that places span batches
        for place in islice(deal_places(photographs, conditions, trials, seed), 40):
            assert len(place) == trials
            assert is_fair(place, photographs, conditions)
            dealt += place
            assert crowded or spread(dealt, [*product(photographs, conditions)]) <= 1


@pytest.mark.parametrize(("levels", "trials"), [(4, 8), (4, 10), (60, 7), (60, 70)])
def test_several_targets_a_photograph_confound_nobody_with_a_condition(levels, trials):
    photographs, conditions = photographs_with([2, 3, 4] * 40), range(levels)
    places = list(islice(deal_places(photographs, conditions, trials, seed=1), 400))
    assert all(is_fair(place, photographs, conditions) for place in places)
    assert spread(chain(*places), [*product(photographs, conditions)]) <= 1


def test_a_crowded_photograph_is_shown_to_everybody_and_its_targets_take_turns():
    photographs = photographs_with([30, 1, 1, 1])
    places = list(islice(deal_places(photographs, [1, 8], 3, seed=0), 60))
    assert all(is_fair(place, photographs, [1, 8]) for place in places)
    fill = Counter(chain(*places))
    assert [fill[cell] for cell in product(range(30), [1, 8])] == [1] * 60
    assert [fill[cell] for cell in product(range(30, 33), [1, 8])] == [20] * 6


def test_people_do_not_come_in_groups_that_share_their_stimuli():
    places = islice(deal_places(photographs_with([1] * 40), [1, 2], 10, seed=0), 20)
    assert len({frozenset(cell.stimulus for cell in place) for place in places}) == 20


@pytest.mark.parametrize("stored", [0, 1, 7, 30])
def test_more_places_are_those_that_would_have_been_dealt_at_first(stored):
    photographs = photographs_with([1, 2, 3] * 5)
    whole = list(islice(deal_places(photographs, [1, 2, 4], 7, seed=0), 50))
    more = places_after(whole[:stored], deal_places(photographs, [1, 2, 4], 7, seed=0), photographs)
    assert list(islice(more, 50 - stored)) == whole[stored:]


def test_more_places_fill_the_cells_that_another_dealing_left():
    photographs = photographs_with([1] * 40)
    stored = [[Cell(4 * place + n, n % 2) for n in range(4)] for place in range(7)]
    more = places_after(stored, deal_places(photographs, [0, 1], 4, seed=0), photographs)
    places = list(islice(more, 10))
    assert all(is_fair(place, photographs, [0, 1]) for place in places)
    assert set(Counter(chain(*stored, *places)).values()) == {1}


def test_a_seed_fixes_places_and_order():
    def first(seed):
        return list(islice(deal_places(photographs_with([1] * 30), [1, 2], 10, seed), 5))

    assert first(1) == first(1) != first(2)
    place = first(1)[0]
    assert trial_order(place, 1) == trial_order(place, 1) != trial_order(place, 2)
    assert sorted(trial_order(place, 1)) == sorted(place)


def test_more_trials_than_photographs_are_refused():
    with pytest.raises(ValueError, match="need as many photographs"):
        next(deal_places(photographs_with([2, 2]), [1], 3, seed=0))


@given(st.sets(st.integers(0, 19), max_size=10), st.integers(0, 1000))
def test_trading_keeps_the_cells_and_even_conditions_and_removes_what_was_seen(seen, seed):
    photographs = photographs_with([1] * 20)
    places = list(islice(deal_places(photographs, [1, 2], 5, seed), 24))
    traded = trade_away(places, photographs, seen)
    assert Counter(c for place in traded for c in place) == Counter(c for p in places for c in p)
    assert not seen & {cell.stimulus for cell in traded[0]}
    assert all(is_fair(place, photographs, [1, 2]) for place in traded)


def test_trading_fails_for_somebody_who_has_seen_too_much():
    photographs = photographs_with([1] * 6)
    places = list(islice(deal_places(photographs, [1], 3, seed=0), 4))
    assert trade_away(places, photographs, {0, 1, 2, 3}) is None
