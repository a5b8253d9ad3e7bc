"""What forms and commands know of the models, without loading them."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

LEAST_SCENES = 30
CHANCE_LEVEL = 0.05  # a model is at chance if this share of its splits was not above zero
CARD_FILE, WEIGHTS_FILE = "model.json", "model.safetensors"
DETR, FASTER_RCNN = DETECTORS = "facebook/detr-resnet-50", "faster-rcnn"
DINOV2 = "vit_small_patch14_dinov2.lvd142m"

# The columns of the paper's Table 2.
BASELINE, ALL_RATINGS = "detector", "all ratings"
# The predicted measures of the category itself that each adds to the detector's score.
OWN_MEASURES = {
    "likelihood": ["likelihood"],
    "y position": ["y"],
    "area": ["area"],
    "likelihood, y and area": ["likelihood", "y", "area"],
}


def column_title(column: str) -> str:
    return "Detector alone" if column == BASELINE else f"+ {column}"


class Step(StrEnum):
    FIT = "fit"
    PREDICT = "predict"
    FUSE = "fuse"


class GivenFiles(NamedTuple):
    """A lab's own files, for a run on a study's scenes."""

    ratings: Path | None = None
    annotations: Path | None = None
    detections: Path | None = None
    scene_labels: Path | None = None
    encoding: str | None = None
    labels_encoding: str | None = None


class Networks(NamedTuple):
    """Networks are timm names. The scene network may also be the path of a Places checkpoint."""

    detector: str = DETR
    detector_side: int = 800
    scene_network: str = DINOV2
    object_network: str = "resnet50.a1_in1k"
    modern_network: str = DINOV2
