"""Check the click measures on real clicks from BubbleView (Kim et al. 2017).

    python benchmarks/analysis_real_clicks.py bubbleview_clicks.csv.gz

The file has the columns file_name, blur_sigma, bubble_radius, viewer_in_image, click_index, x and
y, for 640 x 480 pictures. Viewing was free: there is no flap and no answer.
"""

import argparse
import math
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from flaplab.analysis.registry import analyse
from flaplab.analysis.stimulus import click_map

FRAME = 640, 480
VIEWING = ["file_name", "blur_sigma", "bubble_radius", "viewer_in_image"]


def first_clicks(raw: pd.DataFrame, budget: int) -> pd.DataFrame:
    """Each long enough viewing as a trial of this budget."""
    long_enough = raw.groupby("trial")["x"].transform("size") >= budget
    return raw[long_enough & (raw["index"] < budget)].assign(click_budget=budget)


def consistency(clicks: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    trials = clicks.drop_duplicates("trial").assign(
        correct=0, frame_width=FRAME[0], frame_height=FRAME[1]
    )
    # The measure does not read the flap.
    trials[["flap_left", "flap_top", "flap_right", "flap_bottom"]] = 0, 0, 1, 1
    result = analyse(trials, clicks, names=["click_consistency"])["click_consistency"].result
    return result.table.set_index("pair")["mean"], result.tables["tests"]


def by_brute_force(clicks: pd.DataFrame) -> float:
    """Every pair of viewers and every matching, in plain Python."""
    means = []
    for _, picture in clicks.groupby("stimulus"):
        viewers = [
            list(zip(one["x"], one["y"], strict=True)) for _, one in picture.groupby("trial")
        ]
        best = [
            min(sum(map(math.dist, a, order)) for order in permutations(b)) / len(a)
            for a, b in combinations(viewers, 2)
        ]
        means.append(np.mean(best) / math.hypot(*FRAME))
    return float(np.mean(means))


def map_correlations(raw: pd.DataFrame) -> tuple[float, float]:
    """Between two halves of the viewers, on one picture and on different ones."""
    first, second = (
        [click_map(one, FRAME)[::8, ::8].ravel() for _, one in half.groupby("stimulus")]
        for _, half in raw.groupby(raw["viewer_in_image"] % 2)
    )
    across = np.corrcoef(first, second)[: len(first), len(first) :]
    same = np.eye(len(first), dtype=bool)
    return across[same].mean(), across[~same].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clicks")
    raw = pd.read_csv(parser.parse_args().clicks)
    raw = raw.assign(trial=raw.groupby(VIEWING).ngroup(), stimulus=raw["file_name"])
    raw = raw.assign(observer="human", index=raw["click_index"])
    print(f"{len(raw):,} clicks on {raw['stimulus'].nunique()} pictures")
    rng = np.random.default_rng(0)
    for budget in (1, 2, 4, 8):
        clicks = first_clicks(raw, budget)
        means, tests = consistency(clicks)
        # Dealing the viewings to other pictures keeps only the pull towards the centre.
        pictures = clicks.groupby("trial")["stimulus"].first()
        dealt = pd.Series(rng.permutation(pictures.to_numpy()), pictures.index)
        control, _ = consistency(clicks.assign(stimulus=clicks["trial"].map(dealt)))
        exact = f" (brute force {by_brute_force(clicks):.3f})" if budget <= 4 else ""
        print(
            f"{budget} clicks: human-human {means['human-human']:.3f}{exact},",
            f"on different pictures {control['human-human']:.3f},",
            f"human-random {means['human-random']:.3f},",
            f"t({tests['df'].item():.0f}) = {tests['t'].item():.1f}",
        )
    same, different = map_correlations(raw)
    print(f"click maps: r = {same:.2f} on one picture, {different:.2f} on different pictures")


if __name__ == "__main__":
    main()
