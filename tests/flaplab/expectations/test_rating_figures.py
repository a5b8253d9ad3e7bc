from itertools import combinations

from flaplab.expectations.figures import draw_figure, figure_names
from flaplab.expectations.rating_figures import MOST_PAIRS


def fit_results(**tables):
    return {"fit": {"tables": tables, "condition": "measure", "simulated": True, "notes": []}}


def test_a_fit_without_comparisons_has_no_figure_of_them():
    results = fit_results(models=[{"combination": True}], weight_correlations=[])
    assert figure_names(results) == ["channels"]


def test_many_categories_show_only_the_most_related_pairs():
    weights = [
        {"category": category, "object": name, "weight": weight}
        for category in "abcde"
        for name, weight in {"boat": 1, "train": 1, "cup": -1}.items()
    ]
    pairs = [
        {"first": first, "second": second, "r": -number / 10, "p": 0.5}
        for number, (first, second) in enumerate(combinations("abcde", 2))
    ]
    figure = draw_figure(fit_results(weights=weights, weight_correlations=pairs), "weights")
    assert len(figure.axes) == MOST_PAIRS
    assert "r = -0.90" in figure.axes[0].get_title()
    assert {text.get_text() for text in figure.axes[0].texts} == {"boat, train", "cup"}
