"""The example's drawn world, with a stand-in network that needs no download."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from examples.expectations.make_data import make_data
from flaplab.expectations.ratings_file import read_ratings
from flaplab.expectations.scene_files import SceneFiles
from flaplab.expectations.simulation import simulate_ratings
from models.expectations.features import Features
from models.expectations.results_file import ResultsFile
from tests.support.planted_ratings import planted_truth


def colour_grid(pixels):
    """Mean colours of a 4 x 4 grid, and as the top class the ground's strongest colour."""
    grid = pixels[:, ::8, ::8].reshape(-1, 4, 7, 4, 7, 3).mean(axis=(2, 4))
    return np.column_stack([grid.reshape(len(pixels), -1), grid[:, 3].mean(1).argmax(1)])


@contextmanager
def stand_in_network():
    with patch("models.expectations.networks.load_network", return_value=colour_grid):
        yield


class World:
    def __init__(self, folder, rated, unrated):
        make_data(folder, rated, unrated)
        self.folder = folder
        self.ratings = read_ratings(folder / "ratings.csv")
        files = SceneFiles(folder / "images", folder / "instances.json", folder / "labels.csv")
        self.scenes = files.annotated()
        self.rated, self.unrated = self.scenes[:rated], self.scenes[rated:]
        self.detector = ResultsFile(folder / "simulated-detections.json", folder / "instances.json")

    def features(self, **options):
        return Features(self.folder / "cache", **{"detector": self.detector, **options})


def made_up_ratings(scenes=200, categories=("car",), **options):
    signal = np.random.default_rng(5).normal(size=(scenes, 3))
    names = [f"s{number}" for number in range(scenes)]
    return simulate_ratings(planted_truth(signal, names, categories), **options)
