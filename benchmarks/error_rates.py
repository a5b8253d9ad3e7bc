"""How often the analyses' tests reject and their intervals miss, on made-up studies.

    python -m benchmarks.error_rates [--runs 300] [--people 4 10 20 100] [--measures accuracy]

Each run draws new people and new pictures, and goes through `analyse` as a user's data would. It
has two conditions, and the intervals and tests of both count. With `--effect`, the table shows how
often the tests find an effect of that size.
"""

import argparse
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from flaplab.analysis.ratings import mean_ratings
from flaplab.analysis.registry import analyse

FRAME = {"frame_width": 400, "frame_height": 400}
FRAME |= {"flap_left": 180, "flap_top": 180, "flap_right": 220, "flap_bottom": 220}
BUDGETS = np.array([1, 8])
REPORTED = ["ci_low", "ci_high", "p"]


class World(NamedTuple):
    """Spreads are standard deviations in log odds."""

    people: int
    pictures: int = 60
    trials: int = 40
    person_sd: float = 0.7
    picture_sd: float = 1.2
    slope_sd: float = 0.0  # how far people, and pictures, differ in what more clicks do for them
    ease: float = 0.5
    effect: float = 0.0  # of more clicks, of the ratio's whole range, and of being a person


def draw(world: World, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Trials and first clicks. With no effect, the model is a new person in every cell."""
    pictures, people = world.pictures, world.people
    person = np.arange(people).repeat(world.trials)
    image = rng.random((people, pictures)).argsort()[:, : world.trials].ravel()
    step = np.arange(len(image)) % 2
    cell = 2 * image + step
    rank = rng.random(pictures)

    def spread(sd: float, count: int) -> np.ndarray:
        level, slope = rng.normal(0, sd, (count, 1)), rng.normal(0, world.slope_sd, (count, 1))
        return level + slope * [-0.5, 0.5]

    ease = (world.ease + spread(world.picture_sd, pictures))[image, step]
    ease += world.effect * (rank[image] + step - 1)
    skill = spread(world.person_sd, people)[person, step]
    stand_in = spread(world.person_sd, 2 * pictures)[cell, step] - world.effect
    shared = pd.DataFrame(
        {"trial": np.arange(len(image)), "assignment": person, "stimulus": image}
        | {"click_budget": BUDGETS[step], "context_object_ratio": 10 ** (3 * rank[image])}
        | FRAME
    )
    human = rng.random(len(image)) < expit(ease + skill)
    model = rng.random(2 * pictures)[cell] < expit(ease + stand_in)

    def offsets(sd: float, count: int) -> np.ndarray:
        return rng.normal(0, sd, (count, 2))

    # People differ in where they tend to click, and in how widely.
    spot = 200 + offsets(40, pictures)[image]
    widths = [30 * np.exp(rng.normal(0, 0.3, (count, 1))) for count in (people, 2 * pictures)]
    ours = spot + offsets(15, people)[person] + widths[0][person] * offsets(1, len(image))
    theirs = offsets(15, 2 * pictures) + widths[1] * offsets(1, 2 * pictures) + 40 * world.effect
    trials = pd.concat(
        [
            shared.assign(observer="human", correct=human.astype(int)),
            shared.assign(observer="model", correct=model.astype(int)),
        ],
        ignore_index=True,
    )
    x, y = np.vstack([ours, spot + theirs[cell]]).T
    return trials, trials[["trial", "observer", "stimulus", "click_budget"]].assign(
        index=0, x=x, y=y
    )


def estimates(trials: pd.DataFrame, clicks: pd.DataFrame, names: list[str]) -> Iterator[tuple]:
    """What each interval or test is about, its estimate, and `REPORTED`."""
    scores = [name for name in names if name != "ratings"]
    for name, finding in analyse(trials, clicks, names=scores).items():
        for title, table in finding.result.tables.items():
            for row in table.to_dict("records"):
                if measure := _measure(name, title, row):
                    yield measure[0], row[measure[1]], *map(row.get, REPORTED)
    if "ratings" in names:
        own = clicks["observer"] == "human"
        values = dict.fromkeys(["likelihood", "x", "y", "area", "aspect_ratio"], clicks["x"] / 400)
        row = mean_ratings(trials.assign(category="car", **values)[own]).tables["means"].iloc[0]
        yield "Mean rating", row["mean"], *map(row.get, REPORTED)


def _measure(name: str, table: str, row: dict) -> tuple[str, str] | None:
    """A row's name and the column of its estimate, or None for one that is not followed."""
    who = {"human": "people", "model": "model"}.get(row.get("observer", ""))
    if "observer" in row and not who:
        return None
    match name, table:
        case "accuracy", "accuracy" if pd.notna(row["matched_with"]):
            return f"Accuracy, {who}", "accuracy"
        case "t_tests", _ if row["first"] == row["second"]:
            return (
                f"Test: 8 clicks against 1, {row['first'].replace('human', 'people')}",
                "difference",
            )
        case "t_tests", _:
            return "Test: people against model", "difference"
        case "context_ratio", "accuracy":
            return f"Accuracy in a bin of ratios, {who}", "accuracy"
        case "context_ratio", "trend":
            return f"Test: trend with the ratio, {who}", "slope"
        case "click_consistency", "distances" if row["pair"] in ("human-human", "human-model"):
            return f"Click distance, {row['pair']}", "mean"
        case "click_consistency", "tests" if row["second"] == "human-human":
            return "Test: human-model against human-human", "difference"
        case "flap_distance", _:
            return f"Distance to the flap, {who}", "mean"
        case "error_consistency", _:
            return f"Error consistency, {who}", "kappa"
        case "mixed_model", "effects" if row["term"] == "intercept":
            return "Mixed model, intercept", "log_odds"
        case "mixed_model", "effects":
            return "Test: mixed model, 8 clicks against 1", "log_odds"
        case "mixed_model", "terms":
            return "Test: mixed model, the whole term", "f"
    return None


def simulate(world: World, runs: int, names: list[str], seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng([seed, world.people])
    found = [row for _ in range(runs) for row in estimates(*draw(world, rng), names)]
    table = pd.DataFrame(found, columns=["measure", "value", *REPORTED])
    return table.astype(dict.fromkeys(REPORTED, float)).dropna(subset=REPORTED, how="all")


def truths(world: World, names: list[str]) -> dict[str, float]:
    """Of a world with no effect: from many studies so large that chance is all but gone."""
    large = world._replace(people=1500, pictures=3000, trials=20)
    means = [name for name in names if name != "mixed_model"]
    values = simulate(large, 12, means, seed=1).groupby("measure")["value"].mean()
    return values.to_dict() | {"Mixed model, intercept": world.ease}


def outside(found: pd.DataFrame, truth: Mapping[str, float]) -> pd.Series:
    """Of those that were given, the share of tests that reject and of intervals that miss."""
    value = found["measure"].map(truth)
    missed = (value < found["ci_low"]) | (value > found["ci_high"])
    wrong = missed.mask(found["measure"].str.startswith("Test"), found["p"] < 0.05)
    return wrong.groupby(found["measure"]).mean()


NAMES = ["accuracy", "t_tests", "context_ratio", "click_consistency", "flap_distance"]
NAMES += ["error_consistency", "mixed_model", "ratings"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--people", type=int, nargs="+", default=[4, 10, 20, 100])
    parser.add_argument("--measures", nargs="+", default=NAMES, choices=NAMES)
    for name, default in World._field_defaults.items():
        parser.add_argument("--" + name.replace("_", "-"), type=type(default), default=default)
    options = vars(parser.parse_args())
    runs, counts, names = (options.pop(name) for name in ("runs", "people", "measures"))
    world = World(0, **options)
    truth = {} if world.effect else truths(world, names)
    rates = pd.DataFrame(
        {
            count: outside(simulate(world._replace(people=count), runs, names), truth)
            for count in counts
        }
    )
    if world.effect:
        rates = rates[rates.index.str.startswith("Test")]
    what = "find the effect" if world.effect else "reject a true null or miss the truth"
    print(f"Per cent of {runs:,} studies that {what}, by number of people")
    print((100 * rates).round(1).to_string())


if __name__ == "__main__":
    main()
