import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flaplab import context
from flaplab.geometry import Rect, Viewing

BOX = Rect(20, 12, 30, 20)
KINDS = ["none", "window", "blurred", "jigsaw", "scrambled"]


def noise(size=(64, 48), seed=0):
    return np.random.RandomState(seed).randint(0, 256, (size[1], size[0], 3), np.uint8)


def area(rect):
    return (rect.right - rect.left) * (rect.bottom - rect.top)


@st.composite
def boxes(draw):
    size = draw(st.integers(1, 90)), draw(st.integers(1, 90))
    left, top = (draw(st.integers(0, side - 1)) for side in size)
    right, bottom = draw(st.integers(left + 1, size[0])), draw(st.integers(top + 1, size[1]))
    return size, Rect(left, top, right, bottom)


@pytest.mark.parametrize("kind", KINDS)
@given(boxes(), st.integers(1, 16))
def test_the_box_is_neither_read_nor_changed(kind, boxed, grid):
    (size, box), viewing = boxed, Viewing(context=kind, jigsaw_grid=grid)
    frame, other = noise(size), noise(size)
    other[box.slices] = ~frame[box.slices]
    shown, other_shown = (context.altered(each, box, viewing) for each in (frame, other))
    assert np.array_equal(frame, noise(size))
    assert np.array_equal(shown[box.slices], frame[box.slices])
    other_shown[box.slices] = frame[box.slices]
    assert np.array_equal(shown, other_shown)


@given(boxes(), st.floats(0, 200))
def test_a_window_holds_the_box_and_as_much_context_as_was_asked(boxed, ratio):
    size, box = boxed
    left, top, right, bottom = window = context.window(box, ratio, size)
    assert 0 <= left <= box.left < box.right <= right <= size[0]
    assert 0 <= top <= box.top < box.bottom <= bottom <= size[1]
    wanted = min((1 + ratio) * area(box), size[0] * size[1])
    assert abs(area(window) - wanted) <= max(right - left, bottom - top)
    assert context.window(box, 0, size) == box


def test_a_window_with_room_is_centred_and_grey_outside():
    shown = context.windowed(noise(), BOX, 3)
    inside = Rect(15, 8, 35, 24).slices
    assert np.array_equal(shown[inside], noise()[inside])
    shown[inside] = context.GREY
    assert (shown == context.GREY).all()


@pytest.mark.parametrize("sigma", [2, 8])
def test_a_blur_spreads_an_edge_by_its_sigma_on_its_own_side_of_the_box(sigma):
    edge, box = np.zeros((40, 200, 3), np.uint8), Rect(10, 10, 190, 30)
    edge[:, 100:] = 255
    for blur, blurred_row, sharp_row in (
        (context.blurred_context, 0, 20),
        (context.blurred_object, 20, 0),
    ):
        shown = blur(edge, box, sigma)[..., 0].astype(float)
        spread = np.average((np.arange(199) - 99) ** 2, weights=np.diff(shown[blurred_row]))
        assert np.sqrt(spread) == pytest.approx(sigma, rel=0.03)
        assert np.array_equal(shown[sharp_row], edge[sharp_row, :, 0])


@given(st.sampled_from([2, 4, 8]), st.integers(0, 999))
def test_a_jigsaw_moves_every_loose_piece_and_loses_none(grid, seed):
    frame, loose = noise(), context.loose_pieces(BOX, grid, (64, 48))
    shown = context.jigsaw(frame, BOX, grid, seed)
    before, after = ([each[piece.slices].tobytes() for piece in loose] for each in (frame, shown))
    assert len(loose) == {2: 3, 4: 15, 8: 60}[grid]
    assert sorted(before) == sorted(after)
    assert not any(map(bytes.__eq__, before, after))


def test_scrambling_keeps_the_spectrum_and_none_of_the_layout():
    frame = noise() // 4 + 96  # faint enough not to be clipped
    mask = context.backward_mask(frame, BOX)
    before, after = (np.abs(np.fft.fft2(each, axes=(0, 1))) for each in (frame, mask))
    assert np.abs(after - before).mean() < 0.03 * np.median(before)
    assert mask.mean((0, 1)) == pytest.approx(frame.mean((0, 1)), abs=0.1)
    scrambled = context.scrambled_context(frame, BOX)
    for one, other in ((frame, mask), (frame, scrambled), (mask, scrambled)):
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.1


@pytest.mark.parametrize("kind", ["jigsaw", "scrambled"])
def test_the_seed_changes_what_is_drawn(kind):
    first, second = (Viewing(context=kind, context_seed=seed) for seed in (0, 1))
    assert (context.altered(noise(), BOX, first) != context.altered(noise(), BOX, second)).any()


def test_stored_studies_keep_their_pixels():
    shown = [context.altered(noise(), BOX, Viewing(context=kind, object_sigma=2)) for kind in KINDS]
    digest = hashlib.sha256(np.stack([*shown, context.backward_mask(noise(), BOX)]).tobytes())
    assert digest.hexdigest()[:16] == "3920871996be752e"
