import csv
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from flaplab.cards import find_card
from flaplab.errors import ConflictError, InputError
from flaplab.observers import Trial
from models.clicknet.episode import Unrolled
from models.examples import draw_balanced, mirrored, read_targets, scene_of
from models.registry import choose_device, load_observer
from models.training import epochs, feature_cache
from models.training.learner import loss
from models.training.ranks import Rank
from models.training.run import train
from tests.support.models import (
    textured_scene,
    tiny_layers,
    tiny_recipe,
    write_coloured_coco,
    write_tiny_backbone,
)

SMALL = {"width": 64, "height": 64, "radius": 10, "blur_kernel": 9, "blur_sigma": 2}
LIST_THREADS_AT_EXIT = """
import atexit, gc, os, pathlib
from app.cli.main import main

@atexit.register
def list_threads():
    names = "".join(path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
    pathlib.Path(__file__).with_name(f"threads{os.environ['RANK']}").write_text(names)

gc.disable()  # or a collection could free the group by luck
main()
"""

with_torchrun = pytest.mark.skipif(sys.platform != "linux", reason="torchrun is tested on Linux")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_tiny_backbone(folder)
    write_coloured_coco(folder / "train")
    write_coloured_coco(folder / "dev", each=3, first_id=100)
    return folder


def targets_in(folder):
    return read_targets(folder / "instances.json", folder)


def run(data, home, *, overwrite=False, device="cpu", validation="dev", **changes):
    recipe = tiny_recipe(backbone=str(data / "backbone.safetensors"), **SMALL | changes)
    return train(
        recipe,
        targets=targets_in(data / "train"),
        validation=targets_in(data / validation),
        models_folder=home / "models",
        cache_folder=home / "cache",
        rank=Rank(0, 1, choose_device(device)),
        overwrite=overwrite,
    )


def curves(folder):
    with (folder / "curves.csv").open(encoding="utf-8") as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def interrupt_second_epoch(monkeypatch, data, home, **changes):
    learn = epochs.Epochs.learn

    def learn_once(self, targets, epoch):
        if epoch == 1:
            raise KeyboardInterrupt
        return learn(self, targets, epoch)

    with monkeypatch.context() as patch:
        patch.setattr(epochs.Epochs, "learn", learn_once)
        with pytest.raises(KeyboardInterrupt):
            run(data, home, **changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"network": "clicknet"},
        {"network": "clicknet", "fine_tune": 2},
        {"network": "clicknet", "cache_features": True},
        {"network": "vgg-attention"},
        {"network": "vgg"},
    ],
    ids=str,
)
def test_a_trained_model_names_what_the_scene_gives_away(data, tmp_path, changes):
    # Where there is a GPU, this is the test of mixed precision.
    folder = run(data, tmp_path, epochs=8, batch_size=3, device=None, **changes)

    card = find_card("tiny-random", tmp_path / "models")
    targets = targets_in(data / "dev")
    viewing = tiny_recipe(**SMALL).viewing
    plays = load_observer(card).play([Trial(scene_of(t, viewing), 2) for t in targets])
    assert [play.guesses[-1] for play in plays] == [target.category for target in targets]
    assert curves(folder)[-1]["validation_loss"] < curves(folder)[0]["validation_loss"]
    assert (folder / "curves.png").exists()
    assert card.trained_on.coco_ids == list(range(1, 25))
    assert not card.was_trained_on(100, "0" * 16)


def test_fine_tuning_changes_only_the_last_layers(data, tmp_path):
    saved = load_file(run(data, tmp_path, fine_tune=1) / "tiny.safetensors")
    changed = {key for key, old in tiny_layers().items() if not saved[key].equal(old.half())}
    assert changed == {"features.12.weight", "features.12.bias"}


def test_a_resumed_run_ends_as_an_unbroken_one(data, tmp_path, monkeypatch, capsys):
    whole = run(data, tmp_path / "whole", fine_tune=1)
    interrupt_second_epoch(monkeypatch, data, tmp_path, fine_tune=1)
    resumed = run(data, tmp_path, fine_tune=1)
    reseeded = run(data, tmp_path / "reseeded", fine_tune=1, seed=1)

    weights = [(folder / "tiny.safetensors").read_bytes() for folder in (whole, resumed, reseeded)]
    assert weights[0] == weights[1] != weights[2]
    assert "Resuming after epoch 1" in capsys.readouterr().err
    assert len(curves(resumed)) == 2


def test_other_settings_do_not_resume_or_replace_a_run(data, tmp_path, monkeypatch):
    interrupt_second_epoch(monkeypatch, data, tmp_path)
    with pytest.raises(ConflictError, match="differs in: exploration"):
        run(data, tmp_path, exploration=0)
    run(data, tmp_path, exploration=0, overwrite=True)
    with pytest.raises(ConflictError, match="already a model named tiny"):
        run(data, tmp_path)


@pytest.mark.parametrize("name", ["default", "mine-random", "checkpoint"])
def test_reserved_names_are_refused(data, tmp_path, name):
    with pytest.raises(ConflictError, match="reserved"):
        run(data, tmp_path, name=name)


def test_cached_features_serve_a_second_network(data, tmp_path, monkeypatch):
    run(data, tmp_path, cache_features=True)
    monkeypatch.delattr(feature_cache.CachedLessons, "_features")
    assert len(curves(run(data, tmp_path, cache_features=True, name="b", network="vgg"))) == 2


def test_training_pictures_are_not_validated_on(data, tmp_path, capsys):
    folder = run(data, tmp_path, validation="train", epochs=1)
    assert "validation_accuracy" not in curves(folder)[0]
    assert "Left out 24 validation targets" in capsys.readouterr().err


def test_more_layers_than_the_backbone_has_are_refused(data, tmp_path):
    with pytest.raises(InputError, match="has 5 convolutions"):
        run(data, tmp_path, fine_tune=6)


def test_the_loss_is_equation_9():
    logits = torch.tensor([[[0.5, 0.5], [0.2, 0.8]]]).log()
    attention = torch.tensor([[[[1.0, 0.0]], [[0.5, 0.5]]]])
    expected = -np.log(0.5) - np.log(0.8) + 2 * ((1 - 1.5) ** 2 + (1 - 0.5) ** 2)
    assert loss(Unrolled(logits, attention), torch.tensor([1]), 2) == pytest.approx(expected)


def test_an_epoch_caps_common_categories_and_keeps_rare_ones(data):
    targets = targets_in(data / "train")
    few = [t for t in targets if t.category == "cow"][:1] + [
        t for t in targets if t.category == "boat"
    ]
    drawn = draw_balanced(few, 3, np.random.default_rng(0))
    assert sorted(target.category for target in drawn) == ["boat", "boat", "boat", "cow"]


def test_a_mirrored_scene_keeps_its_flap_on_the_hidden_pixels():
    scene = textured_scene()
    assert np.array_equal(mirrored(scene).blurred, scene.blurred[:, ::-1])


def train_on_two_ranks(data, home, *program):
    options = SMALL | {"name": "two", "backbone": data / "backbone.safetensors", "hidden": 16}
    options |= {"epochs": 8, "clicks": 2, "per_category": 7, "batch_size": 2, "fine_tune": 1}
    options |= {"learning_rate": 0.02, "dropout": 0, "device": "cpu", "images": data / "train"}
    options |= {"validation": data / "dev/instances.json", "validation_images": data / "dev"}
    launcher = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    command = [sys.executable, *launcher.split(), *program, "model", "train"]
    command += [data / "train/instances.json"]
    command += [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    return subprocess.run(
        command, env=os.environ | {"FLAPLAB_HOME": str(home)}, capture_output=True, text=True
    )


@with_torchrun
def test_two_ranks_train_one_model(data, tmp_path):
    done = train_on_two_ranks(data, tmp_path, "-m", "app")

    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Saved in") == 1
    assert curves(tmp_path / "models/two")[-1]["validation_accuracy"] == 1
    assert len(find_card("two", tmp_path / "models").trained_on.phashes) == 24


@with_torchrun
def test_ranks_leave_no_thread_that_could_abort_their_exit(data, tmp_path):
    (tmp_path / "program.py").write_text(LIST_THREADS_AT_EXIT)

    done = train_on_two_ranks(data, tmp_path, tmp_path / "program.py")

    assert done.returncode == 0, done.stderr
    for rank in range(2):
        assert "gloo" not in (tmp_path / f"threads{rank}").read_text()
