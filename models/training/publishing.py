"""The card of a network that `flaplab model train` has trained."""

from pathlib import Path

from flaplab.cards import ModelCard, TrainingPictures
from models.clicknet.loading import LOADER
from models.saving import save_model
from models.training.learner import Learner
from models.training.recipe import Recipe


def publish(
    recipe: Recipe,
    learner: Learner,
    categories: list[str],
    seen: TrainingPictures,
    backbone_sha256: str,
    folder: Path,
) -> None:
    """A backbone from a file is copied in, so that the folder is all that another machine needs."""
    tensors = learner.trained_tensors(whole_backbone=recipe.backbone_file is not None)
    viewing = recipe.viewing
    card = ModelCard(
        name=recipe.name,
        title=recipe.name,
        description=f"{learner.head.title}, trained with `flaplab model train`.",
        loader=LOADER,
        config={
            "head": learner.config.model_dump(),
            "backbone_sha256": backbone_sha256,
            "recipe": recipe.model_dump(),
        },
        backbone=None if recipe.backbone_file else recipe.backbone,
        plays_alone=learner.head.attends,
        data=f"{len(seen.phashes):,} photographs, with targets of {len(categories)} categories.",
        licence="Set by the licences of the backbone and of the training pictures.",
        limits=(
            f"Trained on {viewing.width} x {viewing.height} frames with blur σ "
            f"{viewing.effective_sigma:g} and radius {viewing.radius}; expect less on others. "
            "It answers only with its categories."
        ),
        categories=categories,
        trained_on=seen,
    )
    save_model(card, tensors, folder)
