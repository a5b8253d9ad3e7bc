import os
import socket
import subprocess
import sys

import pytest
import torch
from huggingface_hub import constants, try_to_load_from_cache
from safetensors.torch import save_file

from flaplab.cards import available_cards, find_card
from flaplab.errors import InputError
from flaplab.observers import Trial
from models.backbones import hub
from models.backbones.hub import REVISIONS
from models.backbones.vgg import layers_sha256, read_layers
from models.clicknet.loading import hub_layers
from models.playing.registry import choose_device, load_observer
from tests.support.models import install_tiny_model, textured_scene, tiny_layers


@pytest.fixture
def card(tmp_path):
    return find_card(install_tiny_model(tmp_path), tmp_path)


def test_changed_or_missing_weights_are_refused(card):
    card.weights_path.write_bytes(card.weights_path.read_bytes()[:-1] + b"\x01")
    with pytest.raises(InputError, match="SHA-256 differs"):
        load_observer(card)
    card.weights_path.unlink()
    with pytest.raises(InputError, match="weights of tiny are missing"):
        load_observer(card)


def test_a_missing_loader_is_named(card):
    with pytest.raises(InputError, match="no_such_module:load"):
        load_observer(card.model_copy(update={"loader": "no_such_module:load"}))


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_named(name):
    with pytest.raises(InputError, match=f"'{name}' cannot be used"):
        choose_device(name)


def test_a_file_that_is_no_vgg_is_refused(tmp_path):
    torch.save(tiny_layers(), tmp_path / "pickle.safetensors")
    with pytest.raises(InputError, match="not a safetensors file"):
        read_layers(tmp_path / "pickle.safetensors")
    save_file({"conv1.weight": torch.zeros(2, 3, 3, 3)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="does not hold a VGG"):
        read_layers(tmp_path / "other.safetensors")


def test_a_cached_backbone_needs_no_network_and_must_be_the_cards(tmp_path, monkeypatch):
    repository = tmp_path / "models--lab--vgg"
    for folder in ("refs", "snapshots/abc"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs/main").write_text("abc", encoding="utf-8")
    save_file(tiny_layers(), repository / "snapshots/abc/model.safetensors")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.delattr(socket, "socket")

    assert hub_layers("lab/vgg", layers_sha256(tiny_layers())).keys() == tiny_layers().keys()
    with pytest.raises(InputError, match="not the one that this model was trained on"):
        hub_layers("lab/vgg", "0" * 64)


@pytest.mark.quick
def test_a_hub_out_of_reach_gives_a_plain_error(tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{refusing.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        command = [
            sys.executable,
            "-c",
            "from models.backbones.hub import hub_file; hub_file('lab/vgg')",
        ]
        done = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    assert "InputError: Could not fetch lab/vgg" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["clicknet", "vgg-attention", "vgg-random", "hmm"])
def test_the_shipped_networks_play(tmp_path, name):
    card = find_card(name, tmp_path)
    if not try_to_load_from_cache(
        card.backbone, "model.safetensors", revision=REVISIONS[card.backbone]
    ):
        pytest.skip("VGG16 has not been downloaded")
    (play,) = load_observer(card).play([Trial(textured_scene(width=96, height=96), 2)])
    assert len(play.clicks) == 2
    assert set(play.guesses) <= set(card.categories)


@pytest.mark.quick
def test_a_later_upload_to_the_hub_changes_no_shipped_backbone(tmp_path, monkeypatch):
    cards = available_cards(tmp_path).values()
    named = {name for card in cards if card.backbone for name in card.backbone.split(" and ")}
    assert named <= REVISIONS.keys()
    name, later = "timm/vgg16.tv_in1k", "1" * 40
    folder = tmp_path / "models--timm--vgg16.tv_in1k"
    for commit in (REVISIONS[name], later):
        (folder / "snapshots" / commit).mkdir(parents=True)
        (folder / "snapshots" / commit / "model.safetensors").touch()
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(later, encoding="utf-8")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    assert hub.hub_file(name).parent.name == REVISIONS[name]
    assert hub.hub_file(f"{name}@{later}").parent.name == later
