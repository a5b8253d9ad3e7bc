import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from flaplab.errors import InputError
from flaplab.expectations.scenes import ScenePicture
from models.expectations.classifier import decide
from models.expectations.controls import Lesson, control_priors
from models.expectations.fusing import association, fuse
from models.expectations.sampling import Balanced, balanced, split_pools
from tests.support.expectations import stand_in_network

pytestmark = pytest.mark.usefixtures("stand_in")


def shrunk(scene):
    file = io.BytesIO()
    scene.open().resize((128, 96)).save(file, "JPEG")
    return replace(scene, name=f"small {scene.name}", read=file.getvalue, boxes={})


@pytest.fixture(scope="module")
def tables(world, fitted):
    scenes = [*map(shrunk, world.rated), *world.unrated]
    with stand_in_network():
        found = fuse(fitted.model, scenes, world.features(), categories=["Bus", "bird", "yak"])
    assert found["fusion"]["simulated"]
    stored = json.loads(json.dumps(found, allow_nan=False))["fusion"]["tables"]
    return {name: pd.DataFrame(rows) for name, rows in stored.items()}


def test_context_helps_exactly_where_it_was_planted(tables):
    low = tables["accuracy"].set_index(["category", "column"])["gain_low"]
    for column in ("likelihood", "all ratings", "scene labels", "backgrounds"):
        assert low["car", column] > 0
    # Buses are too few for an interval that holds whichever scenes the pictures' hashes set aside.
    auc = tables["accuracy"].set_index(["category", "column"])["auc"]
    assert auc["bus", "all ratings"] > auc["bus", "detector"] + 0.04
    assert max(low["car", "area"], low["car", "target features"], low["bird", "all ratings"]) <= 0


def test_sets_are_balanced_and_hold_no_copy_of_a_rated_scene(tables):
    scenes = tables["scenes"]
    assert (scenes.groupby("category")["present"].mean() == 0.5).all()
    assert not scenes["stimulus"].str.startswith("small").any()


def test_rescued_scenes_add_up_and_curves_match_their_area(tables):
    row = tables["accuracy"].query("category == 'car' and column == 'all ratings'").iloc[0]
    outcomes = tables["scenes"].query("category == 'car'")["outcome"].value_counts()
    assert (row["rescued"], row["lost"]) == (outcomes["rescued"], outcomes["lost"])
    curve = tables["roc"].query("category == 'car' and column == 'all ratings'")
    assert np.trapezoid(curve["hits"], curve["false_alarms"]) == pytest.approx(row["auc"], abs=0.01)


def test_a_category_with_one_class_is_a_marked_gap(tables):
    assert "0 scenes with it" in tables["accuracy"].query("category == 'yak'")["gap"].item()
    assert tables["benefit_correlations"]["gap"].str.contains("needs 3").all()


def test_a_set_with_one_class_is_refused(world, fitted):
    empty = [replace(scene, objects=()) for scene in world.unrated]
    with pytest.raises(InputError, match="car: 0 scenes with it"):
        fuse(fitted.model, empty, world.features())


def test_pools_are_apart_whatever_the_order_or_copies(world):
    pools = split_pools([], world.unrated, 0)
    copies = [replace(scene) for scene in world.unrated]
    again = split_pools([], [*copies, *reversed(world.unrated)], 0)
    assert (again.test, again.reference) == (pools.test, pools.reference)
    assert not set(pools.test) & set(pools.reference)
    assert len(balanced(pools.test, "car", 12).scenes) == 24


def test_controls_never_read_a_test_scenes_annotations(world):
    examples, asked = balanced(world.unrated[:80], "car", 30), world.unrated[80:100]
    blind = [replace(scene, objects=(), boxes={}) for scene in asked]
    lesson = Lesson(world.features(), "car", ["car"], examples, asked)
    np.testing.assert_equal(control_priors(lesson), control_priors(lesson._replace(asked=blind)))
    gaps = control_priors(lesson._replace(examples=Balanced([], [])))
    assert all("needs 5 reference scenes" in gap for gap in gaps.values())


def test_the_classifier_is_at_chance_on_noise_and_on_a_constant():
    truth = np.arange(202) < 101
    noise = np.random.default_rng(0).normal(size=(202, 60))
    assert decide(noise, truth, 0).correct.mean() == pytest.approx(0.5, abs=0.08)
    assert decide(np.ones((202, 1)), truth, 0).correct.mean() == 0.5


def test_association_is_the_papers():
    contents = [{"car", "bus"}, {"car"}, {"person"}, set()]
    scenes = [ScenePicture("", bytes, objects) for objects in contents]
    assert association(scenes, "bus", ["car", "person", "yak"]) == (0.25 + 0.25) / 2


def test_only_scenes_of_the_rated_kinds_are_tested_where_labels_allow(world, fitted):
    def fused(scenes, **options):
        found = fuse(
            fitted.model, scenes, world.features(), categories=[], most_scenes=12, **options
        )
        part = found["fusion"]
        return (
            part["matched"],
            {row["stimulus"] for row in part["tables"]["scenes"]},
            part["notes"][1],
        )

    scenes = [replace(each, label="cave") for each in world.unrated[::3]]
    caves = {scene.name for scene in scenes}
    scenes += [scene for scene in world.unrated if scene.name not in caves]
    matched, tested, note = fused(scenes)
    assert (matched, tested & caves, "street" in note) == (True, set(), True)
    matched, tested, _ = fused(scenes, matched=False)
    assert not matched
    assert tested & caves
    for label, reason in ((None, "given no scene labels"), ("cave", "too few for car")):
        matched, _, note = fused([replace(scene, label=label) for scene in scenes])
        assert (matched, reason in note) == (False, True)
