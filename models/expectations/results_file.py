"""Any detector's hits, from a file in COCO's results format."""

import json
from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flaplab.annotations.coco_stream import stream_items
from flaplab.errors import InputError
from flaplab.expectations.scenes import ScenePicture, category_key
from flaplab.text_files import decode_unicode
from models.expectations.detectors import Hits

MOST_BYTES = 500_000_000


class ResultsFile:
    """Its image and category ids are those of the annotation file."""

    def __init__(self, path: Path, annotations: Path) -> None:
        self.title = path.name
        self.classes: dict[str, int] = {}
        listed = (
            item
            for section, item in stream_items(annotations)
            if section == "categories" and isinstance(item, dict)
        )
        self._names = {_id(item.get("id")): category_key(str(item.get("name"))) for item in listed}
        found: defaultdict[str, array[float]] = defaultdict(lambda: array("f"))
        for number, result in enumerate(_results(path), start=1):
            try:
                found[_id(result["image_id"])].extend(self._row(result))
            except (KeyError, TypeError, ValueError, OverflowError) as error:
                raise InputError(f"{path.name}, result {number}: {_fault(error)}") from error
        if not found:
            raise InputError(
                f"{path.name} holds no results. It must be a list of objects with image_id, "
                "category_id, bbox and score."
            )
        self._rows = {image: np.array(rows).reshape(-1, 6) for image, rows in found.items()}
        self._scale_scores()

    def hits(self, scenes: Sequence[ScenePicture]) -> list[Hits]:
        if unlisted := [scene.name for scene in scenes if scene.image_id is None]:
            raise InputError(
                f"{unlisted[0]} is not in the annotation file, so {self.title} cannot name it."
            )
        if scenes and not any(scene.image_id in self._rows for scene in scenes):
            raise InputError(
                f"{self.title} has no result for any of these {len(scenes):,} scenes. Its "
                f"image_id values must be the annotation file's, such as {scenes[0].image_id}."
            )
        return [self._in_fractions(scene) for scene in scenes]

    def _row(self, result: dict[str, Any]) -> list[float]:
        name = self._names.get(_id(result["category_id"]))
        if name is None:
            raise InputError(
                f"the annotation file has no category_id {str(result['category_id'])[:40]}. "
                "Number the categories as it does, and leave out those that it lacks."
            )
        left, top, width, height = np.array(result["bbox"], float).tolist()
        row = [float(result["score"]), left + width / 2, top + height / 2, width, height]
        if not all(abs(value) < 1e30 for value in row) or min(width, height) < 0:
            raise ValueError
        return [self.classes.setdefault(name, len(self.classes)), *row]

    def _scale_scores(self) -> None:
        """Margins and percentages become 0 to 1, so that a scene with no hit ranks last."""
        scores = np.concatenate([rows[:, 1] for rows in self._rows.values()])
        low, high = min(0, scores.min()), max(1, scores.max())
        if (low, high) != (0, 1):
            self.title += f" (scores rescaled from {low:g} to {high:g})"
            for rows in self._rows.values():
                rows[:, 1] = (rows[:, 1] - low) / (high - low)

    def _in_fractions(self, scene: ScenePicture) -> Hits:
        rows = self._rows.get(scene.image_id or "", np.empty((0, 6), np.float32))
        size = scene.annotated_size or scene.size
        return rows / np.array([1, 1, *size, *size], np.float32)


def results_file(path: Path | None, annotations: Path | None) -> ResultsFile | None:
    if path and not annotations:
        raise InputError("A results file needs --annotations, the COCO file whose ids it uses.")
    return ResultsFile(path, annotations) if path and annotations else None


def _results(path: Path) -> list[Any]:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is over {MOST_BYTES // 10**6} MB. Drop its weakest results.")
    text = decode_unicode(path.read_bytes(), path.name)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid JSON, or is cut short: {error}") from error
    results = content.get("annotations") if isinstance(content, dict) else content
    return results if isinstance(results, list) else []


def _id(value: object) -> str:
    return str(value).strip().removesuffix(".0")


def _fault(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, KeyError):
        return f"it has no {error.args[0]}."
    return "it needs a number as its score, and a bbox of left, top, width and height."
