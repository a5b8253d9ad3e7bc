import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import combinations

import numpy as np
import pytest
import torch
import torchvision
from hypothesis import given, settings
from hypothesis import strategies as st

from flaplab.errors import InputError
from flaplab.geometry import Point
from flaplab.observers import Trial
from models.backbones import winograd
from models.backbones.activations import Activations
from models.backbones.vgg import Vgg
from models.clicknet import encoders
from models.clicknet.backbones import VggBackbone
from models.clicknet.config import ADDITIONS, HeadConfig
from models.clicknet.encoders import TiledBackbone, WholePasses, encoder_maker
from models.clicknet.heads import Head
from models.clicknet.look import Look
from models.clicknet.observer import NetworkObserver, batches
from models.clicknet.screens import Screens
from models.devices.lanes import in_lanes, lane_count
from models.devices.precision import playing_precision
from models.playing.click_sources import SharpScene
from models.playing.frames import blurred
from tests.support.models import assert_guesses_are_the_likeliest, textured_scene, tiny_layers

CPU = torch.device("cpu")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]
# VGG16's shape, with channels for each way to convolve a tile.
BLOCKS = ((8, 8), (16, 16), (16, 16, 16), (24, 24, 24), (128, 128, 32))
SMALL = {"width": 150, "height": 110, "radius": 12}


@cache
def backbone(device="cpu"):
    return Vgg(tiny_layers(BLOCKS)).to(device)


def head(network="clicknet", additions=ADDITIONS):
    torch.manual_seed(0)
    config = HeadConfig(
        network=network,
        channels=32,
        hidden=16,
        grid=(25, 25),
        categories=50,
        dropout=0.5,
        additions=additions,
    )
    untrained = Head(config).eval()
    for value in untrained.parameters():  # none stays at zero, so that every part has a say
        value.data += 0.05 * torch.randn_like(value)
    return untrained


@cache
def observer(network="clicknet", device="cpu", additions=ADDITIONS):
    names = [str(number) for number in range(50)]
    make_encoder = encoder_maker(VggBackbone(tiny_layers(BLOCKS)), torch.device(device))
    return NetworkObserver(
        head(network, additions).to(device), make_encoder, names, torch.device(device)
    )


def assert_same(plays, expected):
    for play, other in zip(plays, expected, strict=True):
        assert (play.clicks, play.guesses) == (other.clicks, other.guesses)
        if play.clicks:
            np.testing.assert_allclose(play.attention, other.attention, rtol=1e-3)


@pytest.mark.quick
def test_the_backbone_is_torchvisions_vgg16_without_its_last_pool():
    vgg = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"]).requires_grad_(False)
    for layer in vgg:
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    ours = Vgg(vgg.state_dict(prefix="features."))
    pixels = torch.from_numpy(textured_scene(width=64, height=80).sharp)[None]
    prepare = torchvision.models.VGG16_Weights.IMAGENET1K_V1.transforms()
    picture = torchvision.transforms.functional.normalize(
        pixels.permute(0, 3, 1, 2) / 255, prepare.mean, prepare.std
    )
    expected = vgg[:-1](picture).permute(0, 2, 3, 1)
    torch.testing.assert_close(ours(pixels), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.quick
@settings(max_examples=15)
@given(st.integers(1, 150), st.integers(1, 150), st.randoms(use_true_random=False))
def test_recomputing_changed_tiles_equals_a_whole_pass(width, height, random):
    torch.manual_seed(0)
    state = TiledBackbone(backbone()).activations((width, height), 2)
    pictures = torch.randint(256, (2, height, width, 3), dtype=torch.uint8)
    for _ in range(4):
        torch.testing.assert_close(state.encode(pictures), backbone()(pictures), atol=2e-4, rtol=0)
        x, y, side = random.randrange(width), random.randrange(height), random.randint(1, 20)
        pictures[random.randrange(2), y : y + side, x : x + side, random.randrange(3)] += 128


@pytest.mark.quick
@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
def test_torch_still_has_the_private_operators_that_prepare_weights():
    remedy = "This torch changed them: mend layers.py and winograd.py in backbones, or cap it"
    rows, weight = torch.randn(5, 32), torch.randn(16, 32)
    try:
        prepared = torch.ops.mkldnn._reorder_linear_weight(weight, 64)
        product = torch.ops.mkldnn._linear_pointwise(rows, prepared, None, "gelu", [], "tanh")
    except (AttributeError, RuntimeError) as error:
        pytest.fail(f"{remedy}. {error}")
    expected = torch.nn.functional.gelu(rows @ weight.T, approximate="tanh")
    torch.testing.assert_close(product, expected, atol=1e-4, rtol=0, msg=remedy)


def test_tiles_need_no_onednn(monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    pictures = torch.from_numpy(textured_scene(**SMALL).sharp)[None]
    features = TiledBackbone(backbone()).activations((150, 110), 1).encode(pictures)
    torch.testing.assert_close(features, backbone()(pictures), atol=2e-4, rtol=0)


def test_a_click_costs_a_part_of_a_pass_and_no_change_costs_nothing(monkeypatch):
    tiles, convolve = [], winograd.TileConvolution.__call__

    def counting(self, patches, scratch):
        tiles.append(patches.shape[1])
        return convolve(self, patches, scratch)

    monkeypatch.setattr(winograd.TileConvolution, "__call__", counting)
    scene, state = textured_scene(), TiledBackbone(backbone()).activations((400, 400), 1)
    costs = []
    for clicks in ([], [Point(300, 200)], [Point(300, 200)]):
        tiles.clear()
        state.encode(torch.from_numpy(scene.view(clicks))[None])
        costs.append(sum(tiles))
    assert costs[0] / 10 > costs[1] > costs[2] == 0


def test_replays_of_one_scene_share_its_first_pass(monkeypatch):
    scene, firsts, encode = textured_scene(**SMALL), [], Activations.encode

    def counting(self, pictures):
        firsts.append(np.array_equal(pictures[0], scene.blurred) and not self.holds(pictures))
        return encode(self, pictures)

    monkeypatch.setattr(Activations, "encode", counting)
    other = textured_scene(1, **SMALL)
    observer().play([Trial(s, 1, [Point(x, 5)]) for x in range(50) for s in (scene, other)])
    assert 1 <= sum(firsts) <= lane_count(CPU)


@pytest.mark.parametrize("network", ["clicknet", "vgg-attention"])
@pytest.mark.parametrize("additions", [ADDITIONS, ()], ids=["shipped", "published"])
def test_a_mixed_batch_plays_as_whole_passes_do_one_at_a_time(network, additions):
    wide = textured_scene(1, (300, 100), keep_aspect=True, width=200)
    first, second = textured_scene(2, **SMALL), textured_scene(3, **SMALL)
    trials = [
        Trial(first, 8),
        Trial(wide, 3),
        Trial(second, 2, [Point(0, 0), Point(149, 109)]),
        Trial(first, 0),
        Trial(first, 1, [Point(70, 50)]),
        Trial(second, 4),
    ]
    tiled = observer(network, additions=additions)
    plain = replace(tiled, make_encoder=partial(WholePasses, VggBackbone(tiny_layers(BLOCKS))))
    plays = tiled.play(trials)

    assert_same(plays, [plain.play([trial])[0] for trial in trials])
    assert plays[2].clicks == trials[2].clicks
    for trial, play in zip(trials, plays, strict=True):
        assert len(play.clicks) == len(play.guesses) - 1 == trial.budget
        if trial.budget:
            assert len(play.attention) == trial.budget
            np.testing.assert_allclose(play.attention.sum((1, 2)), 1, rtol=1e-5)


def test_a_small_budget_is_the_start_of_a_large_one_and_replays_alike():
    scene = textured_scene(**SMALL)
    short, long = observer().play([Trial(scene, 2), Trial(scene, 8)])
    assert (short.clicks, short.guesses) == (long.clicks[:2], long.guesses[:3])
    assert_same(observer().play([Trial(scene, 8, long.clicks)]), [long])
    assert_guesses_are_the_likeliest(short)


@pytest.mark.parametrize("additions", [ADDITIONS, ()], ids=["shipped", "published"])
def test_the_first_click_is_at_the_attention_maximum(additions):
    (play,) = observer(additions=additions).play([Trial(textured_scene(), 1)])
    row, column = np.unravel_index(play.attention[0].argmax(), (25, 25))
    assert play.clicks == [Point(16 * column + 8, 16 * row + 8)]


def test_clicks_start_beside_the_flap_and_never_land_where_it_is_sharp():
    scene = textured_scene()
    (play,) = observer().play([Trial(scene, 8)])
    left, top, right, bottom = scene.flap
    assert left - 32 < play.clicks[0].x < right + 32
    assert top - 32 < play.clicks[0].y < bottom + 32
    assert min(math.dist(*pair) for pair in combinations(play.clicks, 2)) > scene.viewing.radius
    for click, attention in zip(play.clicks, play.attention, strict=True):
        assert attention[click.y // 16, click.x // 16] == attention.max()


@pytest.mark.parametrize("additions", [ADDITIONS, ()], ids=["shipped", "published"])
def test_the_hidden_state_changes_the_attention_map(additions):
    network = head(additions=additions)
    percept = network.perceive(
        Look.even(torch.rand(1, 25, 25, 32)), torch.tensor([[0, 0, 0.2, 0.3]])
    )
    maps = [
        network.step(percept, (h, h)).attention for h in (torch.ones(1, 16), -torch.ones(1, 16))
    ]
    assert (maps[0] / maps[1] - 1).abs().max() > 0.05


def test_a_head_that_was_saved_without_additions_keeps_its_tensors():
    shapes = {name: tuple(value.shape) for name, value in head(additions=()).state_dict().items()}
    weights = {name: shape for name, shape in shapes.items() if "weight" in name}
    assert weights == {
        "first_hidden.weight": (16, 32),
        "first_cell.weight": (16, 32),
        "query.weight": (16, 16),
        "attention.key.weight": (16, 32),
        "attention.score.weight": (1, 16),
        "gate.weight": (625, 16),
        "lstm.weight_ih": (64, 32),
        "lstm.weight_hh": (64, 16),
        "classifier.1.weight": (50, 16),
    }


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("viewing", "size"),
    [
        ({"width": 64, "height": 64, "click_spacing": 6}, (120, 90)),
        ({"width": 200, "height": 200, "click_spacing": 24, "radius": 400}, (120, 90)),
        ({"keep_aspect": True, "click_spacing": 5}, (1000, 20)),
    ],
)
def test_32_clicks_keep_the_rules(viewing, size, device):
    scene = textured_scene(0, size, **viewing)
    (play,) = observer(device=device).play([Trial(scene, 32)])
    assert len(play.clicks) == 32
    for index, click in enumerate(play.clicks):
        assert 0 <= click.x < scene.size[0]
        assert 0 <= click.y < scene.size[1]
        assert scene.viewing.allows(click, play.clicks[:index])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "viewing",
    [{}, SMALL, SMALL | {"one_circle": True}, {"width": 64, "blur_kernel": 301, "radius": 2}],
)
def test_the_networks_input_is_the_renderers_view(viewing, device):
    scenes = [textured_scene(seed, **viewing) for seed in range(2)]
    for scene in scenes:
        sharp = torch.from_numpy(scene.sharp).to(device).permute(2, 0, 1)[None]
        shown = blurred(sharp, torch.tensor([scene.flap], device=device), scene.viewing)
        assert np.array_equal(shown[0].permute(1, 2, 0).cpu(), scene.blurred)
    scenes.append(SharpScene.of(scenes[0]))
    frames = Screens(scenes, torch.device(device))
    clicks = [Point(0, 0), Point(40, 50), Point(63, 109), Point(*scenes[0].flap[:2])]
    for made in range(len(clicks) + 1):
        expected = np.stack([scene.view(clicks[:made]) for scene in scenes])
        assert np.array_equal(frames.views.cpu(), expected)
        if made < len(clicks):
            frames.reveal(torch.tensor([clicks[made]] * len(scenes), device=device))


@needs_cuda
def test_half_precision_stays_near_the_cpus_result():
    scene = textured_scene()
    pixels = torch.from_numpy(scene.sharp)[None]
    with playing_precision(torch.device("cuda")):
        features = backbone("cuda")(pixels.cuda())
    assert features.dtype == torch.half
    torch.testing.assert_close(features.float().cpu(), backbone()(pixels), atol=0.05, rtol=0.02)
    (on_gpu,) = observer(device="cuda").play([Trial(scene, 4)])
    (on_cpu,) = observer().play([Trial(scene, 4, on_gpu.clicks)])
    np.testing.assert_allclose(on_gpu.attention, on_cpu.attention, rtol=0.03)


def test_lanes_share_the_cores_and_leave_other_threads_as_they_were():
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(3)
        assert list(in_lanes(lambda _: torch.get_num_threads(), range(6), CPU)) == [1] * 6
        with ThreadPoolExecutor() as other:
            assert other.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


def test_batches_are_bounded_however_many_trials_come():
    usual, large = textured_scene(), textured_scene(width=1600, height=1600)
    sizes = [len(batch) for batch in batches([Trial(usual, 8), Trial(large, 8)] * 36, CPU)]
    assert sum(sizes) == 72
    assert max(sizes) == 3
    assert sizes[-36:] == [1] * 36


@pytest.mark.parametrize(
    ("network", "budget", "clicks", "message"),
    [
        ("vgg", 1, None, "cannot choose clicks"),
        ("clicknet", 2, [Point(1, 1)], "2 clicks was given 1"),
        ("clicknet", 1, [Point(150, 1)], "outside the 150x110 frame"),
    ],
)
def test_an_impossible_trial_is_refused(network, budget, clicks, message):
    with pytest.raises(InputError, match=message):
        observer(network).play([Trial(textured_scene(**SMALL), budget, clicks)])


def test_large_frames_play_the_same_from_one_copy_of_the_layers(monkeypatch):
    trials = [Trial(textured_scene(seed, **SMALL), 2) for seed in range(3)]
    expected, slots = observer().play(trials), []
    make = encoders.Activations
    monkeypatch.setattr(
        encoders, "Activations", lambda *told: slots.append(told[-1]) or make(*told)
    )
    monkeypatch.setattr(encoders, "LARGE_FRAME_PIXELS", 100)
    monkeypatch.setattr("models.clicknet.observer.CPU_BATCH_PIXELS", 100)
    make_encoder = encoder_maker(VggBackbone(tiny_layers(BLOCKS)), torch.device("cpu"))
    assert_same(replace(observer(), make_encoder=make_encoder).play(trials), expected)
    assert slots == [1]
