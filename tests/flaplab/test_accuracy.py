import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from flaplab.analysis.accuracy import compare_accuracy
from flaplab.analysis.sample import Selection
from flaplab.errors import InputError
from tests.support.made_up_trials import rows, study


def row_of(result, observer, matched_with=None, budget=1):
    table = result.table.fillna({"matched_with": ""})
    (row,) = table[
        (table["observer"] == observer)
        & (table["matched_with"] == (matched_with or ""))
        & (table["click_budget"] == budget)
    ].itertuples()
    return row


def test_each_cell_weighs_the_same_and_a_model_counts_once():
    people = [("human", "a", 1, 1)] * 9 + [("human", "b", 1, 0)]
    model = [("net", "a", 1, 1, {"exact": 0})] * 9 + [("net", "b", 1, 0, {"exact": 0})]
    result = compare_accuracy(rows(*people, *model))
    human, net = row_of(result, "human", "net"), row_of(result, "net", "human")
    assert (human.accuracy, human.sem, human.images, human.trials) == (0.5, 0.5, 2, 10)
    assert (net.accuracy, net.exact, net.images, net.trials) == (0.5, 0, 2, 2)
    assert np.isnan(human.exact)


def test_only_shared_cells_are_compared_while_people_still_show_in_full():
    result = compare_accuracy(
        rows(("human", "a", 1, 1), ("human", "b", 1, 0), ("net", "a", 1, 0), ("net", "c", 1, 1))
    )
    assert row_of(result, "human", "net").accuracy == 1
    assert row_of(result, "net", "human").accuracy == 0
    assert row_of(result, "human").accuracy == 0.5
    assert result.notes == ["Not yet played by net: 1 trial."]


def test_a_timed_trial_may_lack_fixations_rather_than_wait_for_its_replay():
    trials = rows(("human", "a", 200, 1), ("human", "b", 200, 0), ("net-humanclick", "a", 200, 0))
    trials = trials.rename(columns={"click_budget": "exposure_ms"}).assign(trial=[1, 2, 1])
    assert compare_accuracy(trials).notes == [
        "Without fixations, or not yet replayed by net-humanclick: 1 trial."
    ]


@pytest.mark.parametrize("observer", ["human", "simulated", "net"])
def test_an_observer_shows_when_nobody_else_has_played(observer):
    result = compare_accuracy(rows((observer, "a", 1, 1), (observer, "b", 1, 0)))
    assert row_of(result, observer).accuracy == 0.5


def test_a_trained_on_picture_is_left_out_on_both_sides_at_every_budget():
    result = compare_accuracy(
        rows(
            *[("human", "a", 1, 0), ("human", "a", 8, 1), ("human", "b", 1, 1)],
            *[("net", "a", 1, 1, {"trained_on": 1}), ("net", "b", 1, 0), ("other", "a", 1, 1)],
        )
    )
    assert row_of(result, "human", "net").accuracy == 1
    assert row_of(result, "net", "human").accuracy == 0
    assert row_of(result, "human", "other").accuracy == 0
    counts = result.tables["coverage"].set_index("model").loc["net"]
    assert (counts.trained_on_images, counts.trained_on_trials, counts.waiting_trials) == (1, 2, 0)


def test_a_replaying_model_is_matched_trial_by_trial_and_follows_exclusions():
    trials = rows(
        ("human", "a", 1, 1, {"trial": 1}),
        ("human", "a", 1, 0, {"trial": 2}),
        ("human", "a", 1, 0, {"trial": 3, "excluded": 1}),
        ("net-humanclick", "a", 1, 0, {"trial": 1}),
        ("net-humanclick", "a", 1, 1, {"trial": 3}),
    )
    result = compare_accuracy(trials)
    assert row_of(result, "human", "net-humanclick").accuracy == 1
    assert row_of(result, "net-humanclick", "human").accuracy == 0
    everyone = compare_accuracy(trials, selection=Selection(include_excluded=True))
    assert row_of(everyone, "net-humanclick", "human").accuracy == 0.5


def test_means_and_errors_agree_with_a_pivot_table():
    trials = study()
    result = compare_accuracy(trials)
    for name, other in [("human", "clicknet"), ("clicknet-humanclick", "human")]:
        cells = trials[trials.observer == name].pivot_table("correct", "stimulus", "click_budget")
        for budget in (1, 2, 4, 8):
            row, scores = row_of(result, name, other, budget), cells[budget].dropna()
            assert (row.accuracy, row.sem) == pytest.approx((scores.mean(), stats.sem(scores)))


def test_filters_choose_conditions_categories_models_and_finished_assignments():
    trials = study()
    trials.loc[trials.assignment <= 10, "status"] = "abandoned"
    selection = Selection([8], ["kind 1"], ["clicknet"], completed_only=True)
    by_hand = trials.query(
        "click_budget == 8 and category == 'kind 1' and assignment > 10"
        " and observer != 'clicknet-humanclick'"
    )
    assert compare_accuracy(trials, selection=selection).table.equals(
        compare_accuracy(by_hand).table
    )


def test_the_timed_task_is_split_by_exposure():
    trials = study().rename(columns={"click_budget": "exposure_ms"}).assign(click_budget=None)
    assert set(compare_accuracy(trials).table["exposure_ms"]) == {1, 2, 4, 8}


def test_a_shuffled_csv_gives_the_same_numbers():
    trials = study()
    read = pd.read_csv(io.StringIO(trials.sample(frac=1, random_state=0).to_csv(index=False)))
    assert compare_accuracy(read).to_json() == compare_accuracy(trials).to_json()


@pytest.mark.parametrize("trials", [pd.DataFrame(), rows(("human", "a", 1, None))])
def test_no_scored_trial_is_not_enough_data(trials):
    result = json.loads(json.dumps(compare_accuracy(trials).to_json(), allow_nan=False))
    assert result["message"].startswith("Not enough data")


@pytest.mark.parametrize(
    ("trials", "cause"),
    [
        (rows(("human", "a", 1, 1), ("simulated", "a", 1, 1)), "mix people with simulated"),
        (rows(("human", "a", 1, "yes")), "correct must hold numbers"),
        (rows(("human", "a", 1, 100)), "correct must hold 0 or 1"),
        (rows(("human", "a", 1, 1)).drop(columns="stimulus"), "no column named stimulus"),
    ],
)
def test_bad_frames_are_refused_with_the_cause(trials, cause):
    with pytest.raises(InputError, match=cause):
        compare_accuracy(trials)
