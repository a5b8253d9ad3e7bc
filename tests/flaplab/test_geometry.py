import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from flaplab.annotations.boxes import clipped, enclosing
from flaplab.errors import UnusableError
from flaplab.geometry import Box, Point, Rect, Viewing, reveal_window

sizes = st.tuples(st.integers(2, 5000), st.integers(2, 5000))
viewings = st.builds(
    Viewing, width=st.integers(64, 1600), height=st.integers(64, 1600), keep_aspect=st.booleans()
)


@st.composite
def boxes_in_pictures(draw):
    size = draw(sizes)
    x, y = (draw(st.floats(0, side - 0.5)) for side in size)
    width, height = draw(st.floats(0.01, size[0] - x)), draw(st.floats(0.01, size[1] - y))
    return Box(x, y, width, height), size


@given(boxes_in_pictures())
def test_covering_is_the_least_rectangle_round_a_box(case):
    box, size = case
    left, top, right, bottom = box.covering(size)
    assert left <= box.x < left + 1
    assert top <= box.y < top + 1
    assert right - 1 < min(box.x + box.width, size[0]) <= right
    assert bottom - 1 < min(box.y + box.height, size[1]) <= bottom


@given(boxes_in_pictures(), viewings)
def test_the_flap_is_rounded_outward_and_stays_in_the_frame(case, viewing):
    box, size = case
    frame, flap, source = viewing.frame_size(size), viewing.flap(box, size), box.covering(size)
    for axis in (0, 1):
        scale = Fraction(frame[axis], size[axis])
        assert 0 <= flap[axis] == math.floor(source[axis] * scale)
        assert flap[axis] < flap[axis + 2] == math.ceil(source[axis + 2] * scale) <= frame[axis]


@given(sizes, viewings)
def test_a_frame_fills_its_bounds_or_keeps_the_proportions(size, viewing):
    width, height = viewing.frame_size(size)
    assert 1 <= width <= viewing.width
    assert 1 <= height <= viewing.height
    if viewing.keep_aspect:
        assert width == viewing.width or height == viewing.height
        assert abs(width * size[1] - height * size[0]) <= max(size)
    else:
        assert (width, height) == (viewing.width, viewing.height)


@given(boxes_in_pictures(), st.floats(-720, 720))
def test_an_enclosing_box_touches_the_turned_corners(case, degrees):
    box, _ = case
    centre = complex(box.x + box.width / 2, box.y + box.height / 2)
    turn = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    corners = [
        centre + complex(i * box.width, j * box.height) / 2 * turn for i in (-1, 1) for j in (-1, 1)
    ]
    xs, ys = [c.real for c in corners], [c.imag for c in corners]
    expected = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
    assert enclosing(box, degrees) == pytest.approx(expected, abs=1e-6)


@given(st.builds(Box, *[st.floats(-60, 160)] * 2, *[st.floats(0.01, 200)] * 2))
def test_clipping_keeps_the_flap(box):
    flap = box.covering((100, 80))
    if flap.left < flap.right and flap.top < flap.bottom and flap != (0, 0, 100, 80):
        assert clipped(box, (100, 80)).covering((100, 80)) == flap
    else:
        with pytest.raises(UnusableError):
            clipped(box, (100, 80))


def test_the_context_object_ratio():
    assert Box(5, 5, 20, 10).context_object_ratio((100, 50)) == 24


def test_a_window_is_cut_to_the_frame():
    assert reveal_window(Point(10, 395), 55, (400, 400)) == Rect(0, 340, 66, 400)


def test_clicks_keep_their_distance():
    assert Viewing().allows(Point(6, 8), [Point(0, 0)])
    assert not Viewing().allows(Point(6, 7), [Point(100, 100), Point(0, 0)])


@pytest.mark.parametrize("rules", [{"blur_kernel": 50}, {"blur_sigma": math.nan}, {"radius": 0}])
def test_impossible_viewing_is_refused(rules):
    with pytest.raises(ValidationError, match=next(iter(rules))):
        Viewing(**rules)
