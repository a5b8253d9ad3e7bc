"""The matcher's errors on labelled pairs, beside a plain similarity threshold.

    python benchmarks/matcher_accuracy.py pairs.csv

The file has the columns accepted, answer and match (0 or 1).
"""

import sys
from pathlib import Path

from rapidfuzz import fuzz

from flaplab.answers import match
from flaplab.tabular import Row, read_table

MATCHERS = {
    "flaplab": lambda answer, name: match(answer, [name]).correct,
    "ratio >= 80": lambda answer, name: fuzz.ratio(answer, name) >= 80,
}


def share(wrong: list[Row], rows: list[Row]) -> str:
    return f"{len(wrong)}/{len(rows)} ({len(wrong) / len(rows):.1%})"


def main(path: Path) -> None:
    pairs = read_table(path, required=["accepted", "answer", "match"]).rows
    right = [row for row in pairs if row.integer("match")]
    wrong = [row for row in pairs if not row.integer("match")]
    for matcher, accepts in MATCHERS.items():
        missed = [row for row in right if not accepts(row["answer"], row["accepted"])]
        taken = [row for row in wrong if accepts(row["answer"], row["accepted"])]
        print(f"{matcher:12} missed {share(missed, right)}, took {share(taken, wrong)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
