from collections import Counter, defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flaplab.choices import OptionPool, choose

# As uneven as four options allow, with names of many lengths.
SHARES = {"person": 24, "car": 20, "chair": 16, "traffic light": 12, "cup": 10, "dog": 8}
SHARES |= {"tv": 4, "kite": 3, "toothbrush": 2, "hair drier": 1}
TARGETS = list(Counter(SHARES).elements())


@pytest.fixture(scope="module")
def trials():
    pool = OptionPool(TARGETS)
    return [(target, pool.draw(target, 4, str(n))) for n, target in enumerate(TARGETS * 200)]


def accuracy(trials, pick):
    return sum(pick(options) == target for target, options in trials) / len(trials)


@pytest.mark.parametrize(
    "pick",
    [
        *(lambda options, place=place: options[place] for place in range(4)),
        min,
        max,
        lambda options: max(options, key=len),
        lambda options: max(options, key=SHARES.get),
        lambda options: min(options, key=SHARES.get),
    ],
)
def test_no_rule_of_position_spelling_or_frequency_beats_chance(trials, pick):
    assert accuracy(trials, pick) == pytest.approx(0.25, abs=0.01)  # three standard errors


def test_somebody_who_learns_from_thousands_of_answers_stays_at_chance(trials):
    answers = defaultdict(Counter)
    for target, options in trials[:10_000]:
        answers[frozenset(options)][target] += 1

    def commonest_so_far(options):
        return max(options, key=answers[frozenset(options)].__getitem__)

    assert accuracy(trials[10_000:], commonest_so_far) == pytest.approx(0.25, abs=0.013)


def test_each_category_is_right_a_quarter_of_the_times_that_it_is_offered(trials):
    offered = Counter(option for _, options in trials for option in options)
    for name, share in SHARES.items():
        assert 200 * share / offered[name] == pytest.approx(0.25, abs=0.03)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=2, max_size=14), st.integers(2, 12), st.text())
def test_options_are_distinct_and_hold_the_target(sizes, count, seed):
    pool = OptionPool(f"kind {n}" for n, size in enumerate(sizes) for _ in range(size))
    count = min(count, len(sizes))
    for target in pool.names:
        options = pool.draw(target, count, seed.encode(errors="ignore").hex())
        assert len(set(options)) == len(options) == count
        assert target in options


def test_a_stored_study_keeps_its_options():
    assert OptionPool(TARGETS).draw("dog", 4, "options 1 17") == ("dog", "kite", "car", "person")


def test_a_rare_spelling_does_not_mark_the_target():
    pool = OptionPool(["dog", "dog", "Dog", "cup", "cup", "cup"])
    assert sorted(pool.draw("Dog", 2, "")) == ["cup", "dog"]


def test_a_category_can_be_too_common_unless_all_are_always_offered():
    pool = OptionPool(["person"] * 4 + ["cup", "dog", "car", "tv"])
    assert [pool.too_common(count) for count in (2, 3, 5)] == [None, "person", None]


@pytest.mark.parametrize(
    ("guess", "probabilities", "expected"),
    [
        ("car", {"car": 0.6, "cup": 0.1, "couch": 0.3}, ("Sofa", {"cup": 0.25, "Sofa": 0.75})),
        ("cup", {"cup": 0.25, "couch": 0.75}, ("cup", {"cup": 0.25, "Sofa": 0.75})),
        ("couch", {}, ("Sofa", {})),
        ("car", {}, ("car", {})),
        ("car", {"car": 1.0}, ("car", {})),
    ],
)
def test_a_model_picks_among_the_options(guess, probabilities, expected):
    picked, shares = choose(["cup", "Sofa"], guess, probabilities)
    assert (picked, shares) == (expected[0], pytest.approx(expected[1]))
