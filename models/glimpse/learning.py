"""Teaching one reader."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from flaplab.geometry import Viewing
from models.blur import blur_matrix
from models.glimpse import boxes
from models.glimpse.clicking import choose_clicks
from models.glimpse.deblurring import deblur, flap_mask
from models.glimpse.examples import Example, Examples
from models.glimpse.frames import Frames
from models.glimpse.reader import Reader, Reading
from models.stepping import Course, Schedule, Updater, trainable
from models.training_set import TrainingSet

BUDGETS = (0, 1, 1, 1, 2, 3, 4, 6, 8, 8, 8, 12)
LARGEST_TINT = 0.3
RELATION_WEIGHT = 0.05
CLICK_NOISES = (0.02, 0.02, 0.02, 0.1, 0.3, 1)  # people's clicks must be familiar too


@dataclass(frozen=True)
class Recipe:
    """How one family of backbones is set up and taught."""

    family: str
    focus: float
    steps: int
    adapter_rate: float  # DINOv2 falls apart at a few times its rate
    patch_weight: float  # of the loss for finding the other objects


SIGLIP = Recipe("siglip", focus=0.7, steps=500, adapter_rate=2e-3, patch_weight=1)
DINOV2 = Recipe("dinov2", focus=0.8, steps=600, adapter_rate=6e-4, patch_weight=2)


def reader_course(
    reader: Reader,
    lessons: TrainingSet,
    recipe: Recipe,
    schedule: Schedule,
    device: torch.device,
    deblurred: bool,
) -> Course:
    drawn, commonness = lessons.draw(schedule)
    examples = Examples(drawn, lessons.targets, lessons.categories, schedule.seed)
    commonness = commonness.to(device)
    reader.backbone.run_on(device)
    reader.to(device).train()
    adapters, head = trainable(reader.backbone), trainable(reader.head)
    rest = [reader.marks, *trainable(reader.shape, reader.objects, reader.evidence)]
    rates = [(adapters, recipe.adapter_rate), (head, 3e-4), (rest, 2e-3)]

    def loss(batch: Example) -> Tensor:
        example = Example(*(part.to(device, non_blocking=True) for part in batch))
        frames = blurred_frames(_tinted(example.sharp), example.flap, deblurred)
        reading = reader(_clicked(frames), frames.flap_fractions)
        logits = reading.logits + commonness
        named = functional.cross_entropy(logits, example.label, label_smoothing=0.1)
        related, found = _scene_losses(reader, reading, example, frames.flap_fractions)
        return named + RELATION_WEIGHT * related + recipe.patch_weight * found

    return Course(examples, loss, Updater(rates, adapters + rest), reader.learnt())


def blurred_frames(sharp: Tensor, flaps: Tensor, deblurred: bool) -> Frames:
    """The renderer's blur, done here because it is many times quicker on a GPU."""
    viewing, (height, width) = Viewing(), sharp.shape[2:]
    down, across = (blur_matrix(side, viewing, sharp.device) for side in (height, width))
    blurred = (down @ sharp.double() @ across.T).round().float() * ~flap_mask(flaps, height, width)
    return Frames(deblur(blurred, flaps, viewing) if deblurred else blurred, sharp, flaps, viewing)


def _tinted(pictures: Tensor) -> Tensor:
    """Bytes to channels-first grey levels, of another brightness and saturation. Black stays."""
    pictures = pictures.permute(0, 3, 1, 2).contiguous().float()
    changes = pictures.new_empty(2, len(pictures), 1, 1, 1).uniform_(-LARGEST_TINT, LARGEST_TINT)
    saturated = pictures.lerp(pictures.mean(1, keepdim=True), changes[0])
    return (saturated * (1 + changes[1])).clamp(0, 255)


def _clicked(frames: Frames) -> Tensor:
    """Each frame after some number of clicks, made with made-up interests."""
    batch, device = len(frames.flaps), frames.flaps.device

    def pick(values: Sequence[float]) -> Tensor:
        return torch.tensor(values)[torch.randint(len(values), (batch,))].to(
            device, non_blocking=True
        )

    interest = torch.randn(batch, 1, 8, 8, device=device).mul(0.7).exp()
    clicks, _ = choose_clicks(frames, interest, max(BUDGETS), 0.15, pick(CLICK_NOISES))
    view, budgets = frames.unclicked, pick(BUDGETS)[:, None]
    for made, click in enumerate(clicks.unbind(1)):
        view = frames.revealed(view, click.where(made < budgets, -2 * frames.viewing.radius))
    return view


def _scene_losses(
    reader: Reader, reading: Reading, example: Example, flaps: Tensor
) -> tuple[Tensor, Tensor]:
    """For the other objects' relations to the flap, and for the patches that show them."""
    categories = reading.logits.shape[1]
    held = boxes.relations(flaps, example.other_boxes, example.other_labels, categories)
    related = functional.binary_cross_entropy_with_logits(reading.relations, held, reduction="sum")
    others, cells = reading.lens.boxes(example.other_boxes)[:, None], reader.cells[:, None]
    smaller = boxes.area(others).minimum(boxes.area(cells)).clamp_min(1e-6)
    shown = boxes.by_category(
        boxes.overlap(others, cells) / smaller, example.other_labels, categories
    )
    found = functional.binary_cross_entropy_with_logits(reading.objects, shown) * categories
    return related / len(flaps), found
