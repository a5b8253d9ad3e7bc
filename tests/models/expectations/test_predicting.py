import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from flaplab.errors import InputError
from flaplab.expectations.choices import Networks
from models.expectations.fitted import load_model
from models.expectations.fitting import fit
from models.expectations.predicting import predict

pytestmark = pytest.mark.usefixtures("stand_in")


def test_new_scenes_get_what_raters_would_say(world, fitted):
    found = predict(fitted.model, world.scenes, world.features())["predictions"]
    table = pd.DataFrame(found["tables"]["predictions"]).query("category == 'car'")
    assert table["rated"].tolist() == [scene in world.rated for scene in world.scenes]
    street = pd.Series([scene.label == "street" for scene in world.scenes], table.index)
    assert table["likelihood"][~table["rated"]].corr(street) > 0.9
    assert (table["width"] * table["height"]).tolist() == pytest.approx(table["area"].tolist())
    assert found["simulated"]


def test_a_saved_model_predicts_the_same(world, fitted, tmp_path):
    fitted.model.save(tmp_path)
    scenes, features = world.unrated[:5], world.features()
    saved = predict(load_model(tmp_path), scenes, features, channels="cnt")
    assert saved == predict(fitted.model, scenes, features, channels="TNC")
    (tmp_path / "model.safetensors").write_bytes(b"other")
    with pytest.raises(InputError, match="is not the file"):
        load_model(tmp_path)


def test_where_objects_came_from_is_recorded(world, fitted):
    scenes = [world.unrated[0], replace(world.unrated[1], objects=None)]
    notes = predict(fitted.model, scenes, world.features(), channels="N")["predictions"]["notes"]
    assert "annotated in 1 scenes, and in 1 detected by simulated-detections.json" in notes[1]


def test_a_better_model_that_cannot_be_used_is_mentioned(world, fitted):
    card = fitted.model.card.model_copy(update={"ranking": ["TC", "C"], "detector": "first.json"})
    found = predict(replace(fitted.model, card=card), world.unrated[:2], world.features())
    assert found["predictions"]["channels"] == "C"
    assert "TC fitted better, but needs the hits of first.json." in found["predictions"]["notes"]


def test_features_other_than_the_fits_are_refused(world, fitted):
    other = copy.copy(world.detector)
    other.title = "other.json"
    with pytest.raises(InputError, match="need the hits of simulated-detections"):
        predict(fitted.model, world.unrated, world.features(detector=other), channels="TC")
    features = world.features(networks=Networks(scene_network="resnet18.a1_in1k"))
    with pytest.raises(InputError, match="not fitted with this resnet18"):
        predict(fitted.model, world.unrated, features, channels="C")
    with pytest.raises(InputError, match="but not X"):
        predict(fitted.model, world.unrated, features, channels="X")


def test_a_model_of_shuffled_ratings_is_refused(world):
    names = world.ratings["stimulus"].unique()
    shuffled = dict(zip(names, np.random.default_rng(0).permutation(names), strict=True))
    ratings = world.ratings.assign(stimulus=world.ratings["stimulus"].map(shuffled))
    model, _ = fit(ratings, world.rated, world.features(), comparisons=False, splits=40)
    given = model, world.unrated[:2], world.features()
    with pytest.raises(InputError, match="no model was better than chance"):
        predict(*given)
    notes = predict(*given, allow_chance=True)["predictions"]["notes"]
    assert "no better than chance for car, person" in notes[1]
