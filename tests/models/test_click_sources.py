import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flaplab.geometry import Point, Rect, Viewing
from flaplab.observers import Play, Trial
from flaplab.rendering import Scene
from models.playing.click_sources import anywhere, beside_flap, draw_clicks, with_click_source
from tests.support.models import textured_scene


class Follower:
    """Follows the clicks, and keeps the last view of each trial."""

    def play(self, trials):
        self.views = [trial.scene.view(trial.clicks) for trial in trials]
        return [Play(trial.clicks, ["cup"] * (trial.budget + 1)) for trial in trials]


def blank_scene(flap, side=400, spacing=10):
    return Scene(np.zeros((side, side, 3), np.uint8), flap, Viewing(click_spacing=spacing))


@given(
    st.sampled_from([anywhere, beside_flap]),
    st.integers(0, 399),
    st.integers(0, 399),
    st.integers(1, 400),
    st.integers(-(2**63), 2**64),
)
def test_drawn_clicks_keep_the_rules_and_extend_a_smaller_budget(propose, left, top, side, seed):
    scene = blank_scene(Rect(left, top, min(400, left + side), min(400, top + side)))
    clicks = draw_clicks(scene, 32, seed, propose)
    assert clicks[:4] == draw_clicks(scene, 4, seed, propose)
    for index, click in enumerate(clicks):
        assert 0 <= min(click) <= max(click) < 400
        assert scene.viewing.allows(click, clicks[:index])


def test_randprior_clicks_lie_along_all_four_sides():
    scene = blank_scene(Rect(100, 150, 200, 250))
    clicks = [draw_clicks(scene, 1, seed, beside_flap)[0] for seed in range(100)]
    sides = np.array([[x == 99, x == 200, y == 149, y == 250] for x, y in clicks])
    assert sides.any(1).all()
    assert (sides.sum(0) > 10).all()


def test_a_frame_with_no_room_still_gets_its_clicks():
    scene = blank_scene(Rect(0, 0, 8, 8), side=64, spacing=100)
    assert len(set(draw_clicks(scene, 3, 0, anywhere))) == 3


def test_given_clicks_pass_through_a_drawing_source():
    trials = [Trial(textured_scene(), 1, [Point(3, 4)]), Trial(textured_scene(), 2)]
    replayed, drawn = with_click_source(Follower(), "random").play(trials)
    assert (replayed.clicks, len(drawn.clicks)) == ([Point(3, 4)], 2)


@pytest.mark.parametrize(("source", "shown"), [("blur", "blurred"), ("fullres", "sharp")])
def test_one_look_answers_for_every_budget(source, shown):
    scene, follower = textured_scene(), Follower()
    (play,) = with_click_source(follower, source).play([Trial(scene, 4)])
    assert (list(play.clicks), play.guesses) == ([], ["cup"] * 5)
    assert np.array_equal(follower.views[0], getattr(scene, shown))
    assert not follower.views[0][scene.flap.slices].any()
