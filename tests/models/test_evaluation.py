import json
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli.main import build_cli
from flaplab.cards import ModelCard, TrainingPictures, write_card
from flaplab.errors import InputError
from flaplab.observers import Play
from models.playing.evaluation import category_mean
from tests.support.models import COLOURS, install_tiny_model, write_coloured_coco


class SlowLearner:
    """Says "apple" until its fourth click, and then the category of the scene's colour."""

    def __init__(self, card, device):
        pass

    def play(self, trials):
        names = [["apple", "cow", "boat"][t.scene.sharp.sum((0, 1)).argmax()] for t in trials]
        return [Play([], ["Apple"] * 4 + [name] * 5) for name in names]


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Runs `flaplab model ...` with `slow`, which has seen picture 1, and `tiny`."""
    monkeypatch.setenv("FLAPLAB_HOME", str(tmp_path))
    monkeypatch.chdir(write_coloured_coco(tmp_path / "coco", each=3).parent)
    install_tiny_model(tmp_path / "models")
    slow = ModelCard(
        name="slow",
        title="Slow",
        loader=f"{__name__}:SlowLearner",
        categories=list(COLOURS),
        trained_on=TrainingPictures(coco_ids=[1]),
        limits="Needs four clicks.",
    )
    write_card(slow, tmp_path / "models")
    return lambda line: (
        CliRunner().invoke(build_cli(), f"model {line}", catch_exceptions=False).stdout
    )


def evaluated(model, name, options=""):
    return json.loads(model(f"evaluate {name} instances.json --images . --json {options}"))


def test_accuracy_is_by_category_and_budget_without_training_pictures(model):
    result = evaluated(model, "slow")
    assert (result["trials"], result["left_out_as_trained_on"]) == (8, 1)
    assert result["accuracy"] == pytest.approx({"1": 1 / 3, "2": 1 / 3, "4": 1, "8": 1})
    assert result["seconds_per_trial"] > 0
    assert evaluated(model, "slow", "--include-trained")["trials"] == 9


def test_a_network_is_evaluated_in_words_too(model):
    assert "9 trials in 3 categories" in model("evaluate tiny-random instances.json --images .")


def test_categories_that_the_model_cannot_name_are_pointed_out(model, tmp_path):
    install_tiny_model(tmp_path / "models", categories=["Apple", "cow"])
    assert "cannot name 1 of them, which score 0: boat" in model(
        "evaluate tiny instances.json --images ."
    )


def test_a_model_is_evaluated_in_the_viewing_asked_for(model, monkeypatch):
    seen, play = set(), SlowLearner.play

    def watch(self, trials):
        seen.update((trial.scene.size, trial.scene.viewing.radius) for trial in trials)
        return play(self, trials)

    monkeypatch.setattr(SlowLearner, "play", watch)
    evaluated(model, "slow", "--width 96 --height 64 --radius 9")
    assert seen == {((96, 64), 9)}


@pytest.mark.parametrize(
    "content",
    [
        b"2\n3\n",
        "\ufeff2\r\n\r\n3.0\r\n2".encode("utf-16-le"),
        b'"2", "3"',
        b"My targets\nrow;Annotation ID\n4;2\n5;3",
    ],
)
def test_a_list_of_ids_picks_the_targets(model, tmp_path, content):
    (tmp_path / "coco/ids.txt").write_bytes(content)
    assert evaluated(model, "slow", "--targets ids.txt")["trials"] == 2


@pytest.mark.parametrize(
    ("name", "ids", "message"),
    [
        ("slow", "2 77", "1 of the ids .* such as '77'"),
        ("slow", "2,4\n3,5", "several columns"),
        ("slow", "\n", "lists no annotation ids"),
        ("slow", "1", "trained on all of these pictures"),
        ("tiny-humanclick", "2", "needs people's clicks.*tiny-randprior"),
        ("nobody", "2", "no model named 'nobody'"),
    ],
)
def test_what_cannot_be_evaluated_is_explained(model, tmp_path, name, ids, message):
    (tmp_path / "coco/ids.txt").write_text(ids, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        evaluated(model, name, "--targets ids.txt")


def test_a_damaged_picture_is_left_out(model, tmp_path):
    picture = tmp_path / "coco/000000000002.jpg"
    picture.write_bytes(picture.read_bytes()[:1000])
    assert evaluated(model, "slow")["trials"] == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--name ../up", "A name is up to"),
        ("--name clicknet", "taken or reserved"),
        ("--epochs 0", "epochs: Input should be greater"),
        ("--blur-kernel 50", "blur_kernel: must be an odd number"),
    ],
)
def test_bad_training_options_are_named(model, options, message):
    with pytest.raises(InputError, match=message):
        model(f"train instances.json --images . {options}")


def test_list_and_show_give_the_cards_words(model):
    assert {"slow", "tiny", "clicknet"} <= set(model("list").split())
    assert "tiny-random" not in model("list")
    assert "`default` is glimpse" in model("list")
    assert "Needs four clicks." in model("show slow")


def test_the_error_is_the_usual_one_unless_targets_share_a_photograph():
    correct = np.array([1, 1, 0, 0, 1, 1, 1, 1, 0, 0])
    apart = [SimpleNamespace(category="cup", image_id=str(n)) for n in range(10)]
    paired = [SimpleNamespace(category="cup", image_id=str(n // 2)) for n in range(10)]
    usual = correct.std(ddof=1) / 10**0.5
    assert category_mean(apart, correct) == pytest.approx((0.6, usual))
    assert category_mean(paired, correct)[1] == pytest.approx(usual * 2**0.5)


class FreeSpeaker(SlowLearner):
    def play(self, trials):
        said = {"Apple": "The apple", "apple": "apples", "cow": "a calf", "boat": "ark"}
        return [Play([], [said[name] for name in play.guesses]) for play in super().play(trials)]


def test_guesses_are_scored_as_in_a_study_with_the_exact_match_beside(model, tmp_path):
    card = ModelCard(
        name="free", title="Free", loader=f"{__name__}:FreeSpeaker", categories=["ark"]
    )
    write_card(card, tmp_path / "models")
    result = evaluated(model, "free")
    assert result["accuracy"] == pytest.approx({"1": 1 / 3, "2": 1 / 3, "4": 2 / 3, "8": 2 / 3})
    assert result["exact_accuracy"] == pytest.approx({"1": 1 / 3, "2": 1 / 3, "4": 0, "8": 0})
    (tmp_path / "names.csv").write_text("category,name\nboat,ark\n", encoding="utf-8")
    CliRunner().invoke(build_cli(), ["names", "import", str(tmp_path / "names.csv")])
    result = evaluated(model, "free")
    assert (result["accuracy"]["8"], result["unknown_categories"]) == (1, ["apple", "cow"])
