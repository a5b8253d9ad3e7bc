"""Joins a lab's own files to scenes that are already stored, by the pictures' file names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import pandas as pd

from flaplab.annotations.coco_file import read_annotations
from flaplab.errors import InputError
from flaplab.expectations.choices import GivenFiles
from flaplab.expectations.ratings_file import read_ratings
from flaplab.expectations.scene_files import labels_by_picture, read_label_table
from flaplab.expectations.scenes import ScenePicture

Scenes = Sequence[ScenePicture]


def match_names(scenes: Scenes, names: Iterable[str]) -> dict[ScenePicture, str]:
    """A scene's own name or path, or else the one name that differs only in folder or ending."""
    spelt: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for name in names:
        for key in enumerate(_spellings(name)):
            spelt[key].add(name)
    found: dict[ScenePicture, str] = {}
    for level in range(3):
        taken, suitors = set(found.values()), defaultdict(list)
        for scene in (each for each in scenes if each not in found):
            own = (spelt[level, _spellings(each)[level]] for each in (scene.name, scene.file_name))
            if len(free := next(filter(None, own), set()) - taken) == 1:
                suitors[free.pop()].append(scene)
        for name, those in suitors.items():
            if len({scene.file_name for scene in those}) == 1:
                found |= dict.fromkeys(those, name)
    return found


def _spellings(name: str) -> tuple[str, str, str]:
    path = PureWindowsPath(name.casefold())  # which takes either slash
    return path.as_posix(), path.name, path.stem


def described(scenes: Scenes, files: GivenFiles) -> list[ScenePicture]:
    """With the annotation file's ids, and the table's scene labels."""
    if files.annotations:
        listed = {each.file_name: each for each in read_annotations(files.annotations).photographs}
        names = _some_match(scenes, listed, files.annotations.name)
        scenes = [
            replace(
                scene,
                image_id=photograph.id,
                annotated_size=photograph.size,
                objects=set(photograph.present()) if scene.objects is None else scene.objects,
            )
            if (photograph := listed.get(names.get(scene, "")))
            else scene
            for scene in scenes
        ]
    if files.scene_labels:
        table = read_label_table(files.scene_labels, files.labels_encoding)
        names = _some_match(scenes, (row["file_name"] for row in table), files.scene_labels.name)
        labels = labels_by_picture(table, {name: name for name in names.values()})
        scenes = [replace(each, label=labels.get(names.get(each, ""))) for each in scenes]
    return list(scenes)


def ratings_of(scenes: Scenes, files: GivenFiles, observer: str) -> pd.DataFrame:
    """The file's ratings by this kind of observer, each under the name of its stored scene."""
    assert files.ratings is not None
    table, title = read_ratings(files.ratings, encoding=files.encoding), files.ratings.name
    if (table := table[table["observer"] == observer]).empty:
        raise InputError(
            f"{title} has no {observer} ratings. Simulated ratings go with the study's simulated "
            "data, and people's with its live or pilot data."
        )
    own = {name: scene.name for scene, name in match_names(scenes, table["file_name"]).items()}
    if unknown := sorted(set(table["file_name"]) - own.keys()):
        raise InputError(
            f"The study does not have {len(unknown):,} of the scenes in {title}, such as "
            f"{unknown[0]!r}. One of its own is {scenes[0].file_name!r}."
        )
    return table.assign(stimulus=table["file_name"].map(own))


def _some_match(scenes: Scenes, names: Iterable[str], title: str) -> dict[ScenePicture, str]:
    if not (found := match_names(scenes, names)) and scenes:
        raise InputError(f"{title} names none of these scenes, such as {scenes[0].file_name!r}.")
    return found
