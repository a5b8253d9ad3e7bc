import random
import subprocess
import sys

import pytest

from flaplab import cards as module
from flaplab.cards import (
    ModelCard,
    TrainingPictures,
    available_cards,
    file_sha256,
    find_card,
    read_card,
    write_card,
)
from flaplab.errors import InputError, NotFoundError
from flaplab.pictures import perceptual_hash
from tests.support.models import textured_photograph


def card(name="mine", **fields):
    return ModelCard(name=name, title="Mine", loader="a.b:load", categories=["cup"], **fields)


def test_a_card_survives_its_file(tmp_path):
    written = card(limits="Blur σ 8", accuracy={8: 0.5}, trained_on=TrainingPictures(coco_ids=[9]))
    assert read_card(write_card(written, tmp_path)) == written.model_copy(
        update={"folder": tmp_path}
    )


def test_a_training_picture_is_known_by_id_or_by_a_resized_copy():
    photograph = textured_photograph(1, (640, 480))
    seen = card(trained_on=TrainingPictures(coco_ids=[9], phashes=[perceptual_hash(photograph)]))
    other = perceptual_hash(textured_photograph(2))
    assert seen.was_trained_on(9, other)
    assert seen.was_trained_on(None, perceptual_hash(photograph.resize((200, 200))))
    assert not seen.was_trained_on(10, other)
    assert not card().was_trained_on(None, other)


def test_a_network_is_offered_with_every_click_source(tmp_path):
    write_card(card(weights_sha256="abc"), tmp_path)
    write_card(card("counts", replays=False), tmp_path)
    cards = available_cards(tmp_path)

    random, human = cards["mine-random"], cards["mine-humanclick"]
    assert (random.title, random.weights_sha256) == ("Mine-Random", "abc")
    assert (random.plays_alone, random.replays) == (True, False)
    assert (human.plays_alone, human.replays) == (False, True)
    assert [name for name in cards if name.startswith("counts")] == ["counts"]


def test_default_is_the_most_accurate_shipped_model(tmp_path, monkeypatch):
    for folder in ("shipped", "own"):
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(module, "SHIPPED_FOLDER", tmp_path / "shipped")
    write_card(card("fair", accuracy={8: 0.3}), tmp_path / "shipped")
    write_card(card("good", accuracy={8: 0.5}), tmp_path / "shipped")
    write_card(card("best", accuracy={8: 0.9}), tmp_path / "own")
    assert find_card("Default", tmp_path / "own").name == "good"


def test_a_card_in_a_code_page_is_refused_with_the_cause(tmp_path):
    (tmp_path / "a.card.json").write_text('{"title": "Modèle"}', encoding="windows-1252")
    with pytest.raises(InputError, match="not text in Unicode"):
        read_card(tmp_path / "a.card.json")


def test_a_labs_card_cannot_hide_a_shipped_model_or_break_the_list(tmp_path, caplog):
    write_card(card("clicknet"), tmp_path)
    (tmp_path / "torn.card.json").write_text('{"name": "torn"}', encoding="utf-8")
    assert available_cards(tmp_path)["clicknet"].title == "ClickNet"
    assert "second model named clicknet" in caplog.text
    with pytest.raises(InputError, match="loader: Field required"):
        read_card(tmp_path / "torn.card.json")
    with pytest.raises(NotFoundError, match="no model named 'torn'"):
        find_card("torn", tmp_path)


@pytest.mark.parametrize(
    ("name", "hint"), [("default-blur", "glimpse-blur"), ("svm-category-random", "takes no ending")]
)
def test_an_ending_that_does_not_apply_is_explained(tmp_path, name, hint):
    with pytest.raises(NotFoundError, match=hint):
        find_card(name, tmp_path)


def test_shipped_cards_are_complete_and_match_their_weights(tmp_path):
    for shipped in available_cards(tmp_path).values():
        if shipped.click_source == "own":
            assert all([shipped.description, shipped.data, shipped.licence, shipped.limits])
            if shipped.weights:
                assert file_sha256(shipped.weights_path) == shipped.weights_sha256
                assert shipped.weights_path.stat().st_size < 15_000_000


def test_no_network_but_glimpse_learnt_from_the_photographs_that_labs_test_on(tmp_path):
    first_of_val2017 = {139, 285, 632, 724, 776, 785, 802, 872, 885, 1000}
    learnt = {
        card.name.split("-")[0]
        for card in available_cards(tmp_path).values()
        if first_of_val2017.intersection(card.trained_on.coco_ids)
    }
    assert learnt == {"glimpse"}


def test_listing_models_imports_no_torch(tmp_path):
    code = (
        "import pathlib, sys, flaplab.cards as cards;"
        "assert cards.available_cards(pathlib.Path(sys.argv[1]));"
        "assert not {'torch', 'models'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0


def test_abridged_lists_say_the_same_of_the_pictures_they_were_cut_to():
    rng = random.Random(0)
    hashes = [rng.getrandbits(64) for _ in range(200)]
    whole = TrainingPictures(coco_ids=list(range(100)), phashes=[f"{h:016x}" for h in hashes])
    # Copies from 0 to 11 bits away, so some are near a training picture and some only near those.
    pictures = [
        (rng.choice([None, rng.randrange(300)]), f"{h ^ (1 << bits) - 1:016x}")
        for h in hashes[:5]
        for bits in range(12)
    ]
    short = whole.among(pictures)
    assert len(short.phashes) == 5
    assert [short.includes(*each) for each in pictures] == [whole.includes(*p) for p in pictures]
    assert whole.among([]).known
    assert not TrainingPictures().among(pictures).known
