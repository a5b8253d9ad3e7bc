"""A tiny ClickNet and a tiny COCO file. Neither needs the hub."""

import json

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file

from flaplab.cards import TrainingPictures
from flaplab.geometry import Box, Viewing
from flaplab.rendering import render_scene
from models.clicknet.backbones import VggBackbone
from models.clicknet.network import Network
from models.clicknet.recipe import Recipe

COLOURS = {"apple": (230, 10, 10), "boat": (10, 10, 230), "cow": (10, 230, 10)}


def tiny_layers(blocks=((8,), (8,), (12,), (12,), (32,))):
    """Random convolutions, numbered as in torchvision's VGG."""
    generator = torch.Generator().manual_seed(0)
    tensors, number, inputs = {}, 0, 3
    for block in blocks:
        for outputs in block:
            weight = torch.randn(outputs, inputs, 3, 3, generator=generator)
            tensors[f"features.{number}.weight"] = weight * (2 / (9 * inputs)) ** 0.5
            tensors[f"features.{number}.bias"] = torch.randn(outputs, generator=generator) / 10
            number, inputs = number + 2, outputs
        number += 1
    return tensors


def write_tiny_backbone(folder):
    save_file(tiny_layers(), folder / "backbone.safetensors")
    return folder / "backbone.safetensors"


def tiny_recipe(**changes):
    options = {
        "name": "tiny",
        "network": "clicknet",
        "without": (),
        "side": 32,
        "own_epochs": 0,
        "backbone": "tiny.safetensors",
        "fine_tune": 0,
        "cache_features": False,
        "epochs": 2,
        "per_category": 8,
        "batch_size": 6,
        "clicks": 2,
        "hidden": 16,
        "dropout": 0.1,
        "exploration": 2,
        "learning_rate": 0.02,
        "backbone_learning_rate": 0.001,
        "seed": 0,
    }
    return Recipe.from_options(options | changes)


def install_tiny_model(
    folder, *, name="tiny", network="clicknet", categories=tuple(COLOURS), trained_on=None
):
    """Put an untrained model in a models folder (`Settings().models_folder`); returns its name."""
    torch.manual_seed(0)
    recipe = tiny_recipe(name=name, network=network)
    untrained = Network(recipe, VggBackbone(tiny_layers()), list(categories))
    (folder / name).mkdir(parents=True, exist_ok=True)
    untrained.save(trained_on or TrainingPictures(), "", folder / name)
    return name


def textured_photograph(seed, size=(120, 90), colour=(128, 128, 128)):
    """Coarse blotches, so that perceptual hashes differ, under fine noise that a blur removes."""
    rng = np.random.default_rng(seed)
    blotches = Image.fromarray(rng.integers(0, 80, (6, 6), np.uint8)).resize(size)
    pixels = np.array(blotches)[..., None] + rng.normal(-40, 20, (size[1], size[0], 3)) + colour
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def textured_scene(seed=0, size=(120, 90), **viewing):
    box = Box(size[0] * 0.2 + seed % 7, size[1] * 0.3, size[0] * 0.2, size[1] * 0.25)
    return render_scene(textured_photograph(seed, size), box, Viewing(**viewing))


def write_coloured_coco(folder, *, each=8, first_id=1):
    """A COCO file, beside its pictures, in which the scene's colour gives the object away."""
    folder.mkdir(parents=True, exist_ok=True)
    names = list(COLOURS)
    images, annotations = [], []
    for number in range(first_id, first_id + each * len(names)):
        file_name, category = f"{number:012}.jpg", number % len(names)
        textured_photograph(number, colour=COLOURS[names[category]]).save(folder / file_name)
        images.append({"id": number, "file_name": file_name, "width": 120, "height": 90})
        box = [10 + number % 50, 20, 25, 20]
        annotations.append({"id": number, "image_id": number, "category_id": category, "bbox": box})
    categories = [{"id": index, "name": name} for index, name in enumerate(names)]
    content = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "instances.json").write_text(json.dumps(content), encoding="utf-8")
    return folder / "instances.json"


def assert_guesses_are_the_likeliest(play):
    assert [max(step, key=step.get) for step in play.probabilities] == list(play.guesses)
    np.testing.assert_allclose([sum(step.values()) for step in play.probabilities], 1)
