"""An R script and a notebook, put in an export, that redo its main figure and mixed model."""

import json
from importlib.resources import files
from pathlib import Path

_CELLS = [
    (
        "markdown",
        "# Analysis of a Flaplab export\n\nRun this notebook in the export's folder, where "
        "`flaplab` is installed. `codebook.csv` describes every column.",
    ),
    (
        "code",
        "import flaplab\nfrom IPython.display import SVG\nfrom flaplab.figures import render\n\n"
        'data = flaplab.load(".")\n'
        "# Plans differ in their trials, so they are never pooled. This takes the last.\n"
        'findings = data.analyse(plan=max(data.regression["plan"], default=None))',
    ),
    ("markdown", "## Accuracy\n\nPeople and each model are compared on the cells that both have."),
    ("code", 'SVG(render(findings["accuracy"].figure(), "svg"))'),
    ("code", 'findings["accuracy"].result.table'),
    ("markdown", "## The mixed model\n\nReport the column `p`."),
    ("code", 'SVG(render(findings["mixed_model"].figure(), "svg"))'),
    ("code", 'findings["mixed_model"].result.tables["terms"]'),
    (
        "markdown",
        "## Your own analysis\n\n`regression` has each observation that counts, and has it once.",
    ),
    ("code", "data.regression.head()"),
]


def write_r_script(folder: Path) -> None:
    (folder / "analysis.R").write_bytes((files(__name__) / "analysis.R").read_bytes())


def write_notebook(folder: Path) -> None:
    cells: list[dict[str, object]] = [
        {"id": f"cell-{number}", "cell_type": kind, "metadata": {}, "source": source}
        | ({"execution_count": None, "outputs": []} if kind == "code" else {})
        for number, (kind, source) in enumerate(_CELLS)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    text = json.dumps(notebook | {"cells": cells}, indent=1)
    (folder / "analysis.ipynb").write_text(text + "\n", encoding="utf-8")
