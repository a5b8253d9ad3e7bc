"""Runs the built-in detectors."""

from collections.abc import Callable

import numpy as np
import torch
from PIL import Image
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights, fasterrcnn_resnet50_fpn
from torchvision.ops import box_convert
from torchvision.transforms.functional import normalize

from flaplab.errors import InputError
from flaplab.expectations.choices import FASTER_RCNN
from models.backbones.hub import hub_file, quieten_transformers
from models.expectations.detectors import WEAK_SCORE, Hits
from models.playing.registry import choose_device

RCNN_WEIGHTS = FasterRCNN_ResNet50_FPN_Weights.COCO_V1
# Both were trained with this limit, and attention over more pixels would fill the memory.
LONGEST_SIDE = 1333
IMAGENET_MEAN, IMAGENET_STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

# From (3, height, width) in 0 to 1, to rows of hits.
Forward = Callable[[torch.Tensor], torch.Tensor]


def load_detector(name: str, side: int, device_name: str | None) -> Callable[[Image.Image], Hits]:
    device = choose_device(device_name)
    forward = _faster_rcnn(device) if name == FASTER_RCNN else _detr(name, device)

    @torch.inference_mode()
    def detect(picture: Image.Image) -> Hits:
        scale = min(side / min(picture.size) if side else 1, LONGEST_SIDE / max(picture.size))
        size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
        pixels = torch.from_numpy(np.array(picture.resize(size, Image.Resampling.BILINEAR)))
        return forward(pixels.to(device).permute(2, 0, 1) / 255).cpu().numpy()

    return detect


def _detr(name: str, device: torch.device) -> Forward:
    from transformers import DetrForObjectDetection

    hub_file(name, "config.json")
    quieten_transformers()
    model: torch.nn.Module = DetrForObjectDetection.from_pretrained(hub_file(name).parent)
    model.eval().to(device)

    def forward(pixels: torch.Tensor) -> torch.Tensor:
        output = model(pixel_values=normalize(pixels, IMAGENET_MEAN, IMAGENET_STD)[None])
        scores = output.logits[0].softmax(-1)[:, :-1]  # the last class is "no object"
        # Every class keeps its best score, however low, so that all scenes can be ranked.
        kept = (scores >= WEAK_SCORE) | (scores == scores.amax(0))
        queries, classes = kept.nonzero(as_tuple=True)
        return torch.column_stack([classes, scores[kept], output.pred_boxes[0, queries]])

    return forward


def _faster_rcnn(device: torch.device) -> Forward:
    try:
        model = fasterrcnn_resnet50_fpn(weights=RCNN_WEIGHTS, box_score_thresh=WEAK_SCORE)
    except OSError as error:
        raise InputError(
            f"Could not fetch Faster R-CNN from {RCNN_WEIGHTS.url}: {error}"
        ) from error
    model.eval().to(device)
    model.transform.max_size = LONGEST_SIDE

    def forward(pixels: torch.Tensor) -> torch.Tensor:
        _, height, width = pixels.shape
        model.transform.min_size = (min(height, width),)  # it is resized already
        (found,) = model([pixels])
        boxes = box_convert(found["boxes"], "xyxy", "cxcywh") / pixels.new_tensor(
            [width, height] * 2
        )
        return torch.column_stack([found["labels"], found["scores"], boxes])

    return forward
