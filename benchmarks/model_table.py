"""Measures every available model, and writes the table in docs/models.md.

    python benchmarks/model_table.py instances.json --images DIR --targets ids.txt

Results are kept in model_table.json by weights and targets, so a second run measures only what
is new. It uses a GPU if there is one.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated

import typer

from app.settings import Settings
from flaplab.cards import available_cards
from flaplab.errors import InputError
from models.playing.evaluation import BUDGETS, evaluate
from models.targets import hash_pictures, read_targets

RESULTS = Path(__file__).with_suffix(".json")
PAGE = Path(__file__).parent.parent / "docs" / "models.md"
TABLE = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)", re.DOTALL)
# The HMM reads only clicks: with none it has one fixed guess, and alone it gets RandPrior's.
NOT_LISTED = {"hmm-blur", "hmm-fullres", "hmm-randprior"}
FROM_THE_PAPER = [
    "| *The paper's people* | *36.7 ± 0.9* | | | *48.4 ± 0.9* |",
    "| *The paper's ClickNet* | *33.3 ± 0.9* | | | *45.0 ± 0.9* |",
]


def row(name, result):
    cells = [
        f"{100 * result['accuracy'][clicks]:.1f} ± {100 * result['standard_error'][clicks]:.1f}"
        for clicks in map(str, BUDGETS)
    ]
    return f"| `{name}` | {' | '.join(cells)} |"


def main(
    annotations: Path,
    images: Annotated[Path, typer.Option()],
    targets: Path | None = None,
    only: Annotated[str, typer.Option(help="Measure only names that match this pattern")] = "",
):
    chosen = read_targets(annotations, images, targets)
    hashes = hash_pictures(target.path for target in chosen)
    listing = repr([(target.path.name, target.category, target.box) for target in chosen])
    digest = hashlib.sha256(listing.encode()).hexdigest()[:16]
    results = json.loads(RESULTS.read_text(encoding="utf-8")) if RESULTS.exists() else {}
    rows = []
    for name, card in available_cards(Settings().models_folder).items():
        untrained = not card.categories  # untrained.py measures those
        if name != card.name or not card.plays_alone or name in NOT_LISTED or untrained:
            continue
        measured = {"weights_sha256": card.weights_sha256, "targets": digest}
        result = results.pop(name, {})  # so that none of older weights stays
        if not measured.items() <= result.items():
            result = measured
        try:
            if re.search(only, name) and "accuracy" not in result:
                scores = evaluate(card, chosen, hashes=hashes)
                result |= scores.model_dump(mode="json", exclude={"model", "seconds_per_trial"})
        except InputError as error:
            typer.echo(f"{name}: {error}", err=True)
        if "accuracy" in result:
            results[name] = result
            rows.append(row(name, result))
            typer.echo(rows[-1])
        lines = [f"{json.dumps(key)}: {json.dumps(results[key])}" for key in sorted(results)]
        RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    heading = "| Model | 1 click | 2 clicks | 4 clicks | 8 clicks |"
    table = "\n".join([heading, "|---|---|---|---|---|", *FROM_THE_PAPER, *rows, ""])
    PAGE.write_text(TABLE.sub(lambda _: table, PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
