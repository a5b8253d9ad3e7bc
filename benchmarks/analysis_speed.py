"""Time each analysis and its figure on made-up trials.

python -m benchmarks.analysis_speed [--trials 100000] [--images 573] [--crossed]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

from flaplab.analysis.accuracy import compare_accuracy
from flaplab.analysis.registry import ANALYSES, Finding, analyse
from flaplab.figures import MEDIA_TYPES, render
from tests.support.made_up_trials import clicks_for, crossed, study, with_model

SIXTY = {"click_budget": [1, 2, 4, 8], "blur_sigma": [2, 4, 8, 16, 32], "radius": [30, 55, 80]}


def seconds(work: Callable[[], object]) -> float:
    """The best of three runs, in CPU time."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def svg(finding: Finding) -> bytes:
    return render(finding.figure(), "svg")


def all_files(findings: dict[str, Finding]) -> list[bytes]:
    figures = (finding.figure() for finding in findings.values())
    return [render(figure, format) for figure in figures for format in MEDIA_TYPES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000, help="participants' trials")
    parser.add_argument("--images", type=int, default=573)
    parser.add_argument("--crossed", action="store_true", help="with 60 cells a stimulus")
    options = parser.parse_args()
    people = options.trials // 50
    if options.crossed:
        trials = crossed(SIXTY, lambda _: 0, people=people, images=options.images, each=50)
        trials = with_model(trials, lambda _: 0.4).assign(confidence=0.5)
    else:
        trials = study(people, options.images, 50, categories=80, observer="simulated")
    clicks = clicks_for(trials)
    print(f"{len(trials):,} rows of trials, {len(clicks):,} clicks")
    print(f"{'compare_accuracy':20}{seconds(partial(compare_accuracy, trials)):7.2f} s")
    print(f"{'analyse, all':20}{seconds(partial(analyse, trials, clicks)):7.2f} s")
    findings = analyse(trials, clicks)
    for name in ANALYSES:
        alone = seconds(partial(analyse, trials, clicks, names=[name]))
        print(f"{name:20}{alone:7.2f} s, and {seconds(partial(svg, findings[name])):.2f} s as SVG")
    print(f"{'all figure files':20}{seconds(partial(all_files, findings)):7.2f} s")


if __name__ == "__main__":
    main()
