"""Finds the files that an annotation file names, without ever leaving the image folder."""

import operator
import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from flaplab.annotations.boxes import Photograph, Skipped
from flaplab.errors import InputError
from flaplab.geometry import Size
from flaplab.pictures import has_picture_suffix

MISSING = "picture is not in the image folder"
AMBIGUOUS = "picture's name is ambiguous in the image folder"


class PictureFolder:
    """Names are only compared with a listing of the folder, and never opened as paths."""

    def __init__(self, root: Path) -> None:
        self._by_base_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for file in list_files(root):
            self._by_base_name[name := _parts(file)[-1]].append(file)
            self._by_stem[name.rpartition(".")[0]].append(file)

    def locate(self, photographs: Sequence[Photograph], skipped: Skipped) -> dict[Photograph, str]:
        """The relative path of each photograph that is there. The others are skipped.

        Give all of a file's photographs. Entries for one picture are merged into the first.
        """
        for photograph in photographs:
            photograph.file_name = self._name_here(photograph)
        matches = [self._best_files(photograph.file_name) for photograph in photographs]
        claims = defaultdict(list)
        for photograph, files in zip(photographs, matches, strict=True):
            if len(files) == 1:
                claims[files[0]].append(photograph.file_name)
        # With day1/a.jpg and day2/a.jpg named and one a.jpg there, a guess could hide nothing.
        winners = {file: _closest(names, file) for file, names in claims.items() if len(names) > 1}
        located = {}
        firsts: dict[tuple[str, Size | None], Photograph] = {}
        for photograph, files in zip(photographs, matches, strict=True):
            names = winners.get(files[0]) if files else None
            if not files or (names and tuple(_parts(photograph.file_name)) not in names):
                skipped.add_photograph(MISSING, photograph)
            elif len(files) > 1 or (names and len(names) > 1):
                skipped.add_photograph(AMBIGUOUS, photograph)
            elif (
                first := firsts.setdefault((files[0], photograph.size), photograph)
            ) != photograph:
                first.absorb(photograph)
            else:
                located[photograph] = files[0]
        return located

    def _name_here(self, photograph: Photograph) -> str:
        """Its name, or its other name, or its name with the ending that it lacks."""
        for name in (photograph.file_name, photograph.other_name):
            if _parts(name)[-1] in self._by_base_name:
                return name
        files = self._by_stem.get(_parts(photograph.file_name)[-1], [])
        endings = {Path(file).suffix for file in files if has_picture_suffix(file)}
        return photograph.file_name + (endings.pop() if len(endings) == 1 else "")

    def _best_files(self, name: str) -> list[str]:
        files = self._by_base_name.get(_parts(name)[-1], [])
        if len(files) < 2:
            return files
        fits = [_fit(name, file) for file in files]
        best = max(fits)
        return [file for file, fit in zip(files, fits, strict=True) if fit == best]


def list_files(root: Path) -> list[str]:
    """Relative paths with forward slashes, sorted, without what macOS and others hide there."""
    if not root.is_dir():
        raise InputError(f"The image folder {root} does not exist or is not a folder.")
    files = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name != "__MACOSX"]
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        files += [prefix + name for name in names if name[0] != "."]
    return sorted(files)


def _parts(name: str) -> list[str]:
    plain = unicodedata.normalize("NFC", name.strip()).casefold().replace("\\", "/")
    return [part for part in plain.split("/") if part not in ("", ".", "..")] or [""]


def _closest(names: list[str], file: str) -> set[tuple[str, ...]]:
    shared = {tuple(_parts(name)): _fit(name, file)[0] for name in names}
    most = max(shared.values())
    return {parts for parts, count in shared.items() if count == most}


def _fit(name: str, file: str) -> tuple[int, bool, bool]:
    """Shared trailing parts; then whether that is all of both; then the same spelling."""
    asked, there = _parts(name), _parts(file)
    shared = sum(takewhile(bool, map(operator.eq, asked[::-1], there[::-1])))
    spelt = name.replace("\\", "/").split("/")[-shared:] == file.split("/")[-shared:]
    return shared, asked == there, spelt
