import numpy as np
import pandas as pd
import pytest

from flaplab import figures
from flaplab.analysis.accuracy import compare_accuracy
from flaplab.analysis.registry import analyse
from flaplab.analysis.sample import Selection
from flaplab.errors import InputError
from tests.support.made_up_trials import clicks_for, crossed, study, with_model

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
LEVELS = {"click_budget": [1, 4], "radius": [30, 55]}


def result(trials, name, **options):
    return analyse(trials, names=[name], **options)[name].result


def nested():
    """Only a window has a size, and only its size matters."""
    levels = {"click_budget": [1, 4], "context": ["full", "window"], "window_ratio": [2, 8, 32]}
    trials = crossed(levels, lambda t: 1.2 * ((t.context == "window") & (t.window_ratio == 32)))
    return trials.assign(window_ratio=trials.window_ratio.where(trials.context == "window"))


def test_people_and_a_model_are_matched_on_every_factor():
    trials = with_model(crossed(LEVELS, lambda _: 0), lambda t: t.radius == 55)
    behind = trials.query("observer == 'human' or radius == 55 or click_budget == 1")
    table = compare_accuracy(behind).table
    model = table.query("observer == 'clicknet'")
    assert model[["click_budget", "radius", "accuracy"]].to_numpy().tolist() == [
        *([1, 30, 0], [1, 55, 1], [4, 55, 1])
    ]
    people = table.query("matched_with == 'clicknet'")
    assert list(people.condition) == [
        "1 click, radius 30",
        "1 click, radius 55",
        "4 clicks, radius 55",
    ]
    own = trials.query("observer == 'human' and click_budget == 4 and radius == 55")
    assert people.accuracy.iloc[-1] == pytest.approx(own.groupby("stimulus").correct.mean().mean())


def test_a_filter_keeps_the_trials_to_which_its_factor_does_not_apply():
    table = compare_accuracy(nested(), selection=Selection([4], levels={"window_ratio": [8]})).table
    assert list(table.condition) == [
        "4 clicks, context full",
        "4 clicks, context window, window ratio 8",
    ]
    with pytest.raises(InputError, match="no factor named blur"):
        compare_accuracy(nested(), selection=Selection(levels={"blur": [8]}))


def test_uneven_counts_do_not_pass_one_factors_effect_off_as_anothers():
    trials = crossed(LEVELS, lambda t: 2.0 * (t.click_budget == 4), people=80)
    uneven = trials[((trials.click_budget == 4) == (trials.radius == 55)) | (trials.trial % 4 == 0)]
    assert np.ptp(uneven.groupby("radius").correct.mean()) > 0.15
    tests = result(uneven, "t_tests").table.set_index("first_condition")
    assert tests.p["4 clicks"] < 0.001
    assert tests.ci_low["radius 55"] < 0 < tests.ci_high["radius 55"]


def test_a_factor_between_people_is_tested_against_differences_between_people():
    def errors(between):
        trials = crossed(LEVELS, lambda t: np.sin(t.assignment) * 2, between=between, people=16)
        test = result(trials, "t_tests").table.set_index("first_condition").loc["radius 55"]
        return test.difference / test.t, test.df

    (within, _), (apart, df) = errors([]), errors(["radius"])
    assert apart > 2 * within
    assert df <= 14


def test_a_factor_that_does_not_always_apply_is_a_term_within_its_parent():
    terms = result(nested(), "mixed_model").tables["terms"].set_index("term")
    assert terms.term_df.to_dict() == {
        **{"click_budget": 1, "context": 1, "window_ratio": 2},
        **{"click_budget:context": 1, "click_budget:window_ratio": 2},
    }
    assert terms.p["window_ratio"] < 0.001 < 0.05 < terms.p["click_budget"]


def test_every_figure_draws_a_crossed_design_with_its_factors_on_axes_and_panels():
    trials = with_model(nested(), lambda _: 0.4).assign(chance=0.25, confidence=0.5)
    findings = analyse(trials, clicks_for(trials))
    for finding in findings.values():
        assert finding.result.enough_data
        figures.render(finding.figure(), "svg")
    figure = findings["accuracy"].figure()
    assert [axes.get_title() for axes in figure.axes] == ["1 click", "4 clicks"]
    ticks = [tick.get_text() for tick in figure.axes[0].get_xticklabels()]
    assert ticks == ["full", "window\n2", "window\n8", "window\n32"]
    drawn = np.concatenate([bars[0].get_ydata() for bars in figure.axes[1].containers[:2]])
    table = findings["accuracy"].result.table
    assert list(drawn) == list(
        table.query("matched_with == 'clicknet' and click_budget == 4").accuracy
    )
    assert "Chance" in [text.get_text() for text in figure.legends[0].texts]
    assert list(figure.axes[0].lines[-1].get_ydata()) == [0.25, 0.25]


def test_typed_answers_have_no_chance_level():
    assert "chance" not in compare_accuracy(study()).table


def test_confidence_shows_who_knows_when_they_are_right():
    rng = np.random.default_rng(0)
    people = crossed({"click_budget": [1]}, lambda _: 0, people=100, images=400)
    trials = with_model(people, lambda _: 0.5)
    rating = rng.integers(0, 5, len(people)) / 4
    people = people.assign(
        confidence=rating, correct=(rng.random(len(people)) < rating).astype(int)
    )
    model = trials.query("observer == 'clicknet'").assign(confidence=0.9)
    tables = result(pd.concat([people, model]), "confidence").tables
    own = tables["accuracy"].query("observer == 'human'")
    assert list(own.confidence) == [0, 0.25, 0.5, 0.75, 1]
    assert list(own.accuracy) == pytest.approx(list(own.confidence), abs=0.05)
    resolution = tables["resolution"].set_index("observer")
    assert resolution.auroc.to_dict() == pytest.approx({"human": 0.9, "clicknet": 0.5}, abs=0.02)
    assert resolution.trials["clicknet"] == model.stimulus.nunique()
