"""From annotations to the baselines that have something to learn, with their cards."""

from collections.abc import Sequence
from pathlib import Path

import torch

from flaplab.annotations.boxes import Target
from flaplab.cards import ModelCard, TrainingPictures
from models.backbones.hub import weights_file
from models.backbones.vgg import Vgg, layers_sha256, read_layers
from models.baselines import hmm, svm
from models.baselines.crops import CropClassifier, crop_course
from models.layouts.reading import Layouts
from models.targets import targets_digest
from models.training.loop import Run, Schedule
from models.training.saving import save_model
from models.training.training_set import TrainingSet


def train_svm(name: str, *, layouts: Layouts, counts_instances: bool, folder: Path) -> None:
    card = ModelCard(
        name=name,
        title=name,
        description="A co-occurrence SVM, trained with `flaplab model train-svm`.",
        loader=svm.LOADER,
        config={"counts_instances": counts_instances},
        replays=False,
        sees="annotations",
        data=f"The labels of {layouts.photographs[-1] + 1:,} photographs.",
        licence="Set by the licence of the annotations.",
        limits="It reads the other objects' labels, which no other observer is given.",
        categories=layouts.categories,
        trained_on=TrainingPictures(coco_ids=sorted(layouts.coco_ids)),
    )
    save_model(card, svm.fit_svm(layouts, counts_instances=counts_instances), folder)


def train_hmm(
    name: str,
    *,
    targets: Sequence[Target],
    layouts: Path | None,
    backbone: str,
    schedule: Schedule,
    run: Run,
) -> None:
    torch.manual_seed(schedule.seed)
    layers = read_layers(weights_file(backbone))
    backbone_sha256 = layers_sha256(layers)
    lessons = TrainingSet.of(targets, layouts)
    classifier = CropClassifier(Vgg(layers), len(lessons.categories))
    course = crop_course(classifier, lessons, schedule, run.device)
    digest = targets_digest(lessons.targets)
    run.follow("crops", course, schedule, backbone=backbone_sha256, targets=digest)
    card = ModelCard(
        name=name,
        title=name,
        description="A hidden Markov model, trained with `flaplab model train-hmm`.",
        loader=hmm.LOADER,
        config={"backbone_sha256": backbone_sha256},
        backbone=backbone,
        click_source="randprior",
        method="It is shown only the revealed circles, and not the rest of the frame.",
        data=lessons.summary,
        licence="Set by the licences of the backbone and of the training pictures.",
        limits="It chooses no clicks: alone, it is given random ones along the flap's sides.",
        categories=lessons.categories,
        trained_on=lessons.seen,
    )
    tensors = classifier.learnt() | {"transitions": hmm.fit_transitions(lessons.layouts)}
    if run.rank.leads:
        save_model(card, tensors, run.folder)
