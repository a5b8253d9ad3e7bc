"""Models that hang, are killed or are sound. Only a worker's own processes may run the faulty."""

import threading

import psutil

from flaplab.cards import ModelCard, write_card
from flaplab.observers import Play


class Faulty:
    def __init__(self, card, device):
        self.fault = card.name

    def play(self, trials):
        if self.fault == "hanging":
            threading.Event().wait()
        if self.fault == "killed":
            psutil.Process().kill()
        return [Play([], ["cup"] * (trial.budget + 1)) for trial in trials]


def install_faulty_model(folder, fault):
    """`fault` is its name too. Any but "hanging" and "killed" answers at once."""
    folder.mkdir(exist_ok=True)
    card = ModelCard(name=fault, title=fault.title(), loader=f"{__name__}:Faulty", categories=[])
    write_card(card, folder)
    return fault
