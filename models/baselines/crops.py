"""VGG16, fine-tuned to name the object that a click reveals."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from flaplab.annotations.boxes import Target
from flaplab.geometry import Point, Rect, Viewing
from flaplab.pictures import open_photograph, read_picture_file
from flaplab.rendering import Scene, fit_frame
from models.backbones.frozen_layers import FrozenLayers
from models.backbones.vgg import Vgg
from models.devices.precision import training_precision
from models.training.loop import Course, Schedule, Updater, trainable
from models.training.training_set import TrainingSet

SIDE = 112
TUNED_LAYERS = 2  # three would make the weights file over 14 MB


class CropClassifier(nn.Module):
    def __init__(self, backbone: Vgg, categories: int) -> None:
        super().__init__()
        self.backbone = backbone
        for layer in backbone.layers[-TUNED_LAYERS:]:
            layer.requires_grad_()
        self.head = nn.Sequential(
            nn.LayerNorm(backbone.channels),
            nn.Dropout(0.3),
            nn.Linear(backbone.channels, categories),
        )

    def learnt(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def forward(self, crops: Tensor) -> Tensor:
        return self.after_frozen_layers(self.backbone.frozen_pass(crops))

    def after_frozen_layers(self, features: Tensor) -> Tensor:
        return self.head(self.backbone.tuned_pass(features).mean((1, 2)))


def crop_at(scene: Scene, click: Point) -> Tensor:
    """(SIDE, SIDE, 3) bytes: a click's circle on black."""
    window, pixels = scene.circle(click)
    radius = scene.viewing.radius
    square = Image.new("RGB", (2 * radius + 1, 2 * radius + 1))
    corner = window.left - click.x + radius, window.top - click.y + radius
    square.paste(Image.fromarray(pixels[..., :3]), corner)
    return torch.tensor(np.asarray(square.resize((SIDE, SIDE), Image.Resampling.BILINEAR)))


class ClickedObjects(Dataset[tuple[Tensor, int]]):
    """A click somewhere on each object. Half have a flap nearby, as most real clicks do."""

    def __init__(self, targets: Sequence[Target], labels: Sequence[int], seed: int) -> None:
        self.targets, self.labels, self.seed = targets, labels, seed

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        target, viewing = self.targets[index], Viewing()
        rng = np.random.default_rng([self.seed, index])
        sharp = fit_frame(open_photograph(read_picture_file(target.path)), viewing)
        box = viewing.flap(target.box, target.size)
        click = Point(*(int(rng.triangular(a, (a + b) / 2, b)) for a, b in (box[::2], box[1::2])))
        flap = Rect(0, 0, 0, 0)
        if rng.random() < 0.5:
            ends = rng.choice([-1, 1], 2) * rng.integers([[-20], [20]], [[20], [120]], (2, 2))
            flap = Rect(*np.sort(ends + click, 0).clip(0).flatten().tolist())
            sharp[flap.slices] = 0
        crop = crop_at(Scene(sharp, flap, viewing), click)
        return (crop.flip(1) if rng.random() < 0.5 else crop), self.labels[index]


def crop_course(
    classifier: CropClassifier, lessons: TrainingSet, schedule: Schedule, device: torch.device
) -> Course:
    drawn, commonness = lessons.draw(schedule)
    labels = [lessons.categories.index(target.category) for target in drawn]
    commonness = commonness.to(device)
    classifier.to(device).train()
    frozen = FrozenLayers(classifier.backbone, device)

    def loss(batch: list[Tensor]) -> Tensor:
        crops, answers = (part.to(device, non_blocking=True) for part in batch)
        with training_precision(device):
            logits = classifier.after_frozen_layers(frozen(crops)) + commonness
        return functional.cross_entropy(logits, answers, label_smoothing=0.1)

    head, layers = trainable(classifier.head), trainable(classifier.backbone)
    update = Updater([(head, 3e-3), (layers, 3e-4)], head)
    examples = ClickedObjects(drawn, labels, schedule.seed)
    return Course(examples, loss, update, classifier.learnt())
