"""How often the tests of a crossed design find an effect, on made-up studies.

python -m benchmarks.factor_error_rates [--runs 200] [--people 20] [--slopes 1] [--interaction 1]

Clicks vary within people and the radius between them. Only `--interaction` has a true effect.
"""

import argparse

import pandas as pd

from flaplab.analysis.registry import analyse
from tests.support.made_up_trials import crossed

LEVELS = {"click_budget": [1, 2, 4], "radius": [30, 55]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--slopes", type=float, default=0, help="how far effects differ")
    parser.add_argument("--interaction", type=float, default=0, help="in log odds")
    options = parser.parse_args()
    found = []
    for seed in range(options.runs):
        trials = crossed(
            LEVELS,
            lambda rows: options.interaction * ((rows.click_budget == 4) & (rows.radius == 55)),
            between=["radius"],
            people=options.people,
            slopes=options.slopes,
            seed=seed,
        )
        tests, mixed = analyse(trials, names=["t_tests", "mixed_model"]).values()
        found += [
            (f"Test, {row.first_condition}", row.p) for row in tests.result.table.itertuples()
        ]
        terms = mixed.result.tables["terms"].itertuples()
        found += [(f"Mixed model, {row.term}", row.p) for row in terms]
    table = pd.DataFrame(found, columns=["test", "p"]).dropna()
    print("Per cent of studies with p < 0.05")
    print((100 * (table["p"] < 0.05)).groupby(table["test"]).agg(["mean", "size"]).round(1))


if __name__ == "__main__":
    main()
