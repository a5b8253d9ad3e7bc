"""An expectation study on the example's drawn world, with stand-ins for every network."""

import random
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd

from app.participation.schedules import ScheduleCache
from app.participation.simulation import SimulatedParticipant
from app.records.studies import plan_stimuli
from app.records.tables.studies import Mode
from app.stimuli.importing import import_boxes
from app.stimuli.scenes import import_scenes
from examples.expectations.make_data import OBJECTS, make_data
from models.expectations.detectors import BuiltInDetector
from tests.support.expectations import stand_in_network
from tests.support.studies import launch, link

SCENES = 32
API = "/api/studies/study/expectations"


def guess_hits(picture):
    """One hit of each class, whose score depends on the picture but not on what it shows."""
    scores = np.random.default_rng(int(np.sum(picture))).random(len(OBJECTS))
    return np.array([[n, score, 0.5, 0.5, 0.2, 0.2] for n, score in enumerate(scores)], np.float32)


@contextmanager
def stand_in_models():
    with (
        stand_in_network(),
        patch.object(BuiltInDetector, "_class_names", lambda _: dict(enumerate(OBJECTS))),
        patch.object(BuiltInDetector, "_detect", staticmethod(guess_hits)),
    ):
        yield


class RatedStudy:
    """The set `scenes` has neither car nor person; `boxes` has some of those scenes, and others."""

    def __init__(self, database, client, folder, scenes=SCENES):
        self.database, self.client, self.images = database, client, folder / "images"
        self._rng = random.Random(0)
        make_data(folder, rated=scenes, unrated=60)
        files = {"annotations": folder / "instances.json", "images": self.images}
        import_scenes(database, name="scenes", count=scenes, **files)
        import_boxes(database, name="boxes", **files)
        self.study = launch(database, task="expectation", stimuli="scenes", trials=scenes)

    def write_ratings_file(self):
        """Moves the simulated ratings in the world's ratings.csv to the study's scenes."""
        with self.database.read() as connection:
            stored = plan_stimuli(connection, self.study.version.plan_id).values()
        table = pd.read_csv(path := self.images.parent / "ratings.csv")
        names = np.array([each.file_name for each in stored])[table["file_name"].factorize()[0]]
        table.assign(stimulus=names, file_name=names).to_csv(path, index=False)

    def add_raters(self, count, mode=Mode.LIVE):
        schedules = ScheduleCache(self.database)
        people = [SimulatedParticipant(self.client, schedules, self._rng) for _ in range(count)]
        for person in people:
            person.enter(link(self.database, self.study, mode))
            person.play()
        return people
