from pathlib import Path

import pytest

from flaplab.cards import available_cards
from flaplab.geometry import Box, Viewing
from flaplab.observers import Trial
from flaplab.rendering import render_scene
from models.playing.registry import load_observer
from tests.support.models import textured_photograph
from tests.support.plug_ins import install_plug_in

EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_model"


@pytest.fixture
def cards(tmp_path, monkeypatch):
    """With the example installed, beside a broken plug-in."""
    install_plug_in(EXAMPLE, tmp_path, monkeypatch, broken="no_such_module:CARD")
    return available_cards(tmp_path / "models")


@pytest.mark.parametrize(("ending", "clicks"), [("", 4), ("-randprior", 4), ("-fullres", 0)])
def test_the_example_plays_with_any_click_source(cards, ending, clicks):
    meadow = textured_photograph(0, colour=(100, 140, 60))
    trial = Trial(render_scene(meadow, Box(40, 30, 20, 20), Viewing()), 4)
    (play,) = load_observer(cards[f"colour-guesser{ending}"]).play([trial])
    assert play.guesses == ["sheep"] * 5
    assert len(set(play.clicks)) == clicks


def test_a_broken_plug_in_is_named_and_left_out(cards, caplog):
    assert "broken" not in cards
    assert "no_such_module:CARD" in caplog.get_records("setup")[0].getMessage()
