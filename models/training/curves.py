"""Loss and accuracy by epoch, as a table and a picture."""

import csv
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from models.training.checkpoints import History

MEASURES = {"loss": "Loss", "accuracy": "Mean per-category top-1"}


def write_curves(history: History, folder: Path) -> None:
    history = [row | {"epoch": number} for number, row in enumerate(history, 1)]
    with (folder / "curves.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(history[0]))
        writer.writeheader()
        writer.writerows(history)
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    epochs = [row["epoch"] for row in history]
    for axes, (measure, label) in zip(figure.subplots(1, 2), MEASURES.items(), strict=True):
        for part in ("training", "validation"):
            if (column := f"{part}_{measure}") in history[0]:
                axes.plot(epochs, [row[column] for row in history], "o-", label=part)
                axes.legend(frameon=False)
        axes.set(xlabel="Epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.savefig(folder / "curves.png", dpi=120)
