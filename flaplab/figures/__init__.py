"""Figures, each defined once for the live page and for SVG, PNG and PDF."""

from flaplab.figures.accuracy import accuracy_figure, confidence_figure, ratio_figure
from flaplab.figures.agreement import differences_figure, error_consistency_figure
from flaplab.figures.clicks import click_consistency_figure, flap_distance_figure
from flaplab.figures.confusion import confusion_figure
from flaplab.figures.files import MEDIA_TYPES, render
from flaplab.figures.inference import contrasts_figure, mixed_model_figure, precision_figure
from flaplab.figures.ratings import ratings_figure
from flaplab.figures.replay import replay_figure
from flaplab.figures.stimulus import stimulus_figure

__all__ = [
    "MEDIA_TYPES",
    "accuracy_figure",
    "click_consistency_figure",
    "confidence_figure",
    "confusion_figure",
    "contrasts_figure",
    "differences_figure",
    "error_consistency_figure",
    "flap_distance_figure",
    "mixed_model_figure",
    "precision_figure",
    "ratings_figure",
    "ratio_figure",
    "render",
    "replay_figure",
    "stimulus_figure",
]
