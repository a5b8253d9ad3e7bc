import itertools
import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.models.segmentation import deeplabv3_resnet101

from app.cli.main import build_cli
from app.settings import Settings
from flaplab.cards import find_card
from flaplab.errors import InputError
from flaplab.geometry import Point
from flaplab.observers import Trial
from models.baselines import deeplab
from models.baselines.crf import dense_crf
from models.baselines.crops import crop_at
from models.baselines.hmm import fit_transitions, path_scores
from models.layouts.reading import read_layouts
from models.playing.evaluation import evaluate
from models.playing.registry import load_observer
from models.targets import read_targets
from tests.support.models import (
    assert_guesses_are_the_likeliest,
    textured_scene,
    write_coloured_coco,
    write_tiny_backbone,
)

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FLAPLAB_HOME", str(tmp_path / "home"))


def run(*words):
    build_cli()(["model", *map(str, words)], standalone_mode=False)


def card_of(name):
    return find_card(name, Settings().models_folder)


def write_layouts(folder, photographs):
    """A COCO file without pictures, from each photograph's list of categories."""
    names = sorted({name for objects in photographs for name in objects})
    content = {
        "categories": [{"id": name, "name": name} for name in names],
        "images": [
            {"id": n, "file_name": f"{n:012}.jpg", "width": 200, "height": 100}
            for n in range(1, len(photographs) + 1)
        ],
        "annotations": [
            {"image_id": n, "category_id": name, "bbox": [20, 20, 40, 40]}
            for n, objects in enumerate(photographs, 1)
            for name in objects
        ],
    }
    (folder / "layouts.json").write_text(json.dumps(content), encoding="utf-8")
    return folder / "layouts.json"


def guess_among(name, **others):
    (play,) = load_observer(card_of(name)).play([Trial(textured_scene(), 2, others=others)])
    assert play.clicks == ()
    assert len(play.guesses) == 3
    assert_guesses_are_the_likeliest(play)
    return play.guesses[-1]


def test_layouts_are_fractions_of_their_photograph(tmp_path):
    path = write_layouts(tmp_path, [["cup", "fork", "cup"], ["fork"], ["Cup"]])
    layouts = read_layouts(path, ["cup"])
    assert layouts.counts().tolist() == [[2], [1]]
    assert layouts.coco_ids == [1, 3]
    np.testing.assert_allclose(layouts.boxes, [[0.1, 0.2, 0.3, 0.6]] * 3, atol=1e-6)


@pytest.mark.parametrize("more", [[], [["cup", "bowl"]]], ids=["two categories", "four"])
def test_the_svm_learns_without_the_hidden_instance(tmp_path, more):
    run("train-svm", write_layouts(tmp_path, [["fork", "knife"], *more] * 20))
    assert guess_among("my-svm", Fork=1, unheard_of=3) == "knife"
    assert guess_among("my-svm", knife=1) == "fork"
    assert card_of("my-svm").was_trained_on(20, "0" * 16)


def test_only_the_instances_svm_counts(tmp_path):
    layouts = write_layouts(tmp_path, [["person", "tie"], ["person"] * 9 + ["bus"]] * 40)
    run("train-svm", layouts, "--name", "present")
    run("train-svm", layouts, "--name", "counted", "--instances")
    assert guess_among("present", person=1) == guess_among("present", person=9)
    assert [guess_among("counted", person=count) for count in (1, 9)] == ["tie", "bus"]


@pytest.mark.parametrize("name", ["../up", "Capitals", "clicknet-blur", "svm-category", "x" * 38])
def test_a_bad_or_taken_name_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="name"):
        run("train-svm", write_layouts(tmp_path, [["fork", "knife"]]), "--name", name)


def test_one_category_is_refused(tmp_path):
    with pytest.raises(InputError, match="two categories"):
        run("train-svm", write_layouts(tmp_path, [["fork"]]))


@pytest.mark.parametrize("name", ["svm-category", "svm-category-instances"])
def test_the_shipped_svms_know_what_goes_together(name):
    assert guess_among(name, keyboard=1, tv=1) == "mouse"
    assert guess_among(name, zebra=3) == "zebra"
    assert len(card_of(name).trained_on.coco_ids) == 117_179


@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), clicks=st.integers(1, 4))
def test_viterbi_ends_where_the_best_of_all_paths_ends(seed, clicks):
    rng = np.random.default_rng(seed)
    emissions, transitions = rng.normal(size=(clicks, 3)), rng.normal(size=(3, 3))

    def log_chance(path):
        return emissions[range(clicks), path[:-1]].sum() + transitions[path[:-1], path[1:]].sum()

    best = max(itertools.product(range(3), repeat=clicks + 1), key=log_chance)
    assert path_scores(torch.tensor(emissions), torch.tensor(transitions))[-1].argmax() == best[-1]


def test_transitions_do_not_all_lead_to_the_commonest_category(tmp_path):
    photographs = [["fork", "knife", "person"], ["fork", "person"], *[["person"]] * 5]
    transitions = fit_transitions(read_layouts(write_layouts(tmp_path, photographs))).exp()
    torch.testing.assert_close(transitions.sum(1), torch.ones(3))
    assert transitions[0].argmax() == 1


def test_a_crop_holds_its_circle_alone():
    crop = crop_at(textured_scene(), Point(0, 380))
    assert crop[50:60, 60:100].all()
    assert not crop[:, :54].any()  # left of the frame
    assert not crop[:10, -10:].any()  # outside the circle


def test_a_trained_hmm_names_what_goes_with_its_crops(tmp_path):
    backbone = write_tiny_backbone(tmp_path)
    pictures = write_coloured_coco(tmp_path / "train")
    herds = write_layouts(tmp_path, [["apple"] * 2, ["boat"] * 2, ["cow"] * 2])
    options = "--backbone", backbone, "--layouts", herds, "--steps", 100, "--batch-size", 4
    run("train-hmm", pictures, "--images", pictures.parent, *options)
    unseen = write_coloured_coco(tmp_path / "test", each=3, first_id=500)
    assert evaluate(card_of("my-hmm"), read_targets(unseen, unseen.parent)).accuracy[4] > 0.8
    clicks = [Point(5, 5), Point(300, 20)]
    (play,) = load_observer(card_of("my-hmm-humanclick")).play([Trial(textured_scene(), 2, clicks)])
    assert (play.clicks, len(play.guesses)) == (clicks, 3)
    assert_guesses_are_the_likeliest(play)


def test_the_crf_moves_a_ragged_border_to_the_edge_in_colour():
    colours = torch.zeros(3, 24, 24)
    colours[:, :, 10:] = 200
    truth = (colours[0] > 0).long()
    logits = 2 * torch.randn(2, 24, 24, generator=torch.Generator().manual_seed(0))
    logits[1] += 3 * truth - 1.5
    assert (logits.argmax(0) == truth).float().mean() < 0.8
    assert (dense_crf(logits, colours).argmax(0) == truth).float().mean() > 0.97


def test_only_objects_inside_the_flap_vote():
    scene = textured_scene(width=200, height=100)

    def segment(picture):
        logits = torch.zeros(1, 3, 100, 200)
        logits[0, 0], logits[0, 1] = 30, 10
        logits[0, 2][scene.flap.slices] = 20
        return {"out": logits}

    observer = deeplab.DeepLabObserver(["outside", "inside"], segment, CPU)
    [play] = observer.play([Trial(scene, 1)])
    assert play.guesses == ["inside", "inside"]
    assert_guesses_are_the_likeliest(play)


def test_deeplab_loads_a_checkpoint_of_torchvisions_form(tmp_path, monkeypatch):
    """The weights are random: this checks the loading and the shapes, not the accuracy."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    checkpoint = tmp_path / "hub" / "checkpoints" / deeplab.WEIGHTS.url.rpartition("/")[2]
    checkpoint.parent.mkdir(parents=True)
    network = deeplabv3_resnet101(weights_backbone=None, aux_loss=True)
    network.classifier[-1].weight.data.zero_()
    network.classifier[-1].bias.data[deeplab.WEIGHTS.meta["categories"].index("sofa")] = 5
    torch.save(network.state_dict(), checkpoint)
    assert guess_among("deeplab-crf") == "couch"


def test_deeplab_says_where_its_weights_go_when_offline(monkeypatch):
    def offline(**options):
        raise OSError("no route")

    monkeypatch.setattr(deeplab, "deeplabv3_resnet101", offline)
    with pytest.raises(InputError, match=r"no route.*checkpoints"):
        load_observer(card_of("deeplab-crf"))
