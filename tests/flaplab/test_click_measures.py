import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flaplab.analysis.registry import analyse
from flaplab.analysis.sample import Selection
from flaplab.analysis.stimulus import click_map, stimulus_detail
from tests.support.made_up_trials import clicks_for, rows, study

DIAGONAL = 500
POINTS = st.lists(st.tuples(st.integers(0, 399), st.integers(0, 299)), min_size=1, max_size=6)


def played(*sequences, images=5):
    """Each (observer, points) on each of several images."""
    trials, clicks = [], []
    for image in range(images):
        for observer, points in sequences:
            trial = len(trials)
            trials.append((observer, image, 2, 1, {"trial": trial}))
            clicks += [(trial, observer, image, 2, n, *point) for n, point in enumerate(points)]
    columns = ["trial", "observer", "stimulus", "click_budget", "index", "x", "y"]
    return rows(*trials), pd.DataFrame(clicks, columns=columns)


def result(name, trials, clicks, **options):
    return analyse(trials, clicks, names=[name], **options)[name].result


@settings(max_examples=25, deadline=None, derandomize=True)
@given(POINTS, POINTS)
def test_consistency_is_the_best_of_all_matchings_even_for_unequal_counts(first, second):
    short, long = sorted([first, second], key=len)
    best = min(sum(map(math.dist, short, order)) for order in permutations(long, len(short)))
    table = result("click_consistency", *played(("human", first), ("human", second))).table
    row = table.set_index("pair").loc["human-human"]
    assert row["mean"] == pytest.approx(best / len(short) / DIAGONAL)
    assert row.pairs == 5


def test_a_model_has_one_sequence_a_cell_and_a_replaying_model_has_none():
    person, model = [(0, 0), (100, 100)], [(100, 150), (30, 40)]
    once = [("human", person), ("net", model), ("net-humanclick", person)]
    table = result("click_consistency", *played(*once * 3)).table.set_index("pair")
    assert set(table.model) == {"net"}
    assert table.loc["human-model", "median"] == pytest.approx(50 / DIAGONAL)
    assert table.loc["human-human", "median"] == 0
    assert list(table.pairs) == [15, 15, 15, 5]


def test_clicks_of_a_cell_that_only_the_model_played_need_no_trial_id():
    trials, clicks = played(("net", [(115, 170), (115, 170)]))
    table = result("flap_distance", trials.assign(trial=None), clicks.assign(trial=None)).table
    assert table.set_index("observer").loc["net", ["median", "clicks"]].tolist() == [1, 10]


def test_pairs_grow_in_step_with_people_and_follow_the_seed():
    trials = study(people=200, images=6, each=6)
    clicks = clicks_for(trials)
    first, again, other = (result("click_consistency", trials, clicks, seed=n) for n in (0, 0, 1))
    assert first.table.query("pair == 'human-human'").pairs.sum() == 1200
    assert first.table.equals(again.table)
    assert not first.table.equals(other.table)


def test_planted_likeness_orders_the_pairs():
    trials = study()
    found = result("click_consistency", trials, clicks_for(trials))
    means = found.table.pivot_table("mean", "click_budget", "pair")
    assert (means["human-human"] < means["human-model"]).all()
    assert (means["human-model"] < means["human-random"]).all()
    tests = found.tables["tests"].query("click_budget == 8").set_index("second")
    assert tests.t["human-human"] > 3
    assert tests.t["human-random"] < -3


def test_random_clicks_are_uniform_over_the_frame():
    table = result("click_consistency", *played(("human", [(0, 0)]), images=1500)).table
    x, y = np.meshgrid(np.arange(400), np.arange(300))
    assert table["mean"].item() == pytest.approx(np.hypot(x, y).mean() / DIAGONAL, abs=0.015)


def test_distance_to_the_flap_is_in_flap_diagonals_from_its_centre():
    trials, clicks = played(("human", [(115, 120), (145, 160)]), ("net", [(215, 120), (15, 120)]))
    means = result("flap_distance", trials, clicks).table.set_index("observer")["mean"]
    assert (means["human"], means["net"]) == pytest.approx((0.5, 2))


def test_excluded_people_and_trained_on_pictures_leave_the_click_measures():
    near, far = [(115, 120)], [(315, 120)]
    trials, clicks = played(("human", near), ("human", far), ("net", near), images=6)
    trials["excluded"] = trials.trial % 3 == 1
    trials["trained_on"] = (trials.observer == "net") & (trials.stimulus == 0)
    for name in ("flap_distance", "click_consistency"):
        table = result(name, trials, clicks).table
        assert set(table.images) == {5}
        assert table["mean"][0] == 0


def test_fixations_are_compared_by_exposure():
    frames = played(("human", [(0, 0)]), ("human", [(300, 200), (30, 40)]))
    trials, clicks = (one.rename(columns={"click_budget": "exposure_ms"}) for one in frames)
    table = result("click_consistency", trials, clicks).table
    assert table.loc[0, ["exposure_ms", "median"]].tolist() == [2, 0.1]


def test_one_stimulus_has_its_answers_and_clicks():
    trials = study()
    clicks = clicks_for(trials)
    found = stimulus_detail(trials, clicks, "s4", selection=Selection(conditions=[8])).tables
    chosen = "stimulus == 's4' and click_budget == 8 and observer == 'human'"
    counts = found["answers"].set_index(["observer", "answer"])["count"]
    assert counts["human"].to_dict() == trials.query(chosen).answer.value_counts().to_dict()
    assert counts["clicknet"].sum() == 1
    points = found["clicks"].groupby("observer").x
    assert sorted(points.get_group("human")) == sorted(clicks.query(chosen).x)
    assert points.size()["clicknet"] == 8
    assert not stimulus_detail(trials, clicks, "absent").enough_data


def test_a_click_map_peaks_where_the_clicks_are():
    density = click_map(pd.DataFrame({"x": [300, 300, 0], "y": [80, 80, 150]}), (400, 300))
    assert density.shape == (300, 400)
    assert density.sum() == pytest.approx(1)
    assert np.unravel_index(density.argmax(), density.shape) == (80, 300)
