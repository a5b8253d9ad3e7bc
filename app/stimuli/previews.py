"""Writes a set's stimuli as an observer sees them."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from app.database.connection import Database
from app.records.stimuli import load_photograph, stimuli_of_set
from app.stimuli.selection import THREADS
from app.tasks.stimulus import Stimulus
from flaplab.errors import InputError
from flaplab.geometry import Point, Viewing
from flaplab.pictures import encode_png
from flaplab.progress import Progress, no_progress
from flaplab.rendering import fit_frame, render_scene

WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def render_set(
    database: Database,
    *,
    name: str,
    folder: Path,
    clicks: Sequence[Point] = (),
    progress: Progress = no_progress,
) -> int:
    """One PNG for each stimulus, with the paper's viewing. Returns how many were written."""
    viewing = Viewing()
    for x, y in clicks:
        if not (0 <= x < viewing.width and 0 <= y < viewing.height):
            frame = f"{viewing.width}x{viewing.height}"
            raise InputError(f"The click {x},{y} is outside the {frame} frame.")
    with database.read() as connection:
        chosen = stimuli_of_set(connection, name)
    file_names = safe_file_names(stimulus.name for stimulus in chosen)
    folder.mkdir(parents=True, exist_ok=True)

    def render(sharing_a_picture: list[Stimulus]) -> int:
        with database.read() as connection:
            photograph = load_photograph(connection, sharing_a_picture[0].picture)
        for stimulus in sharing_a_picture:
            if stimulus.box is None:
                pixels = fit_frame(photograph, Viewing(keep_aspect=True))
            else:
                pixels = render_scene(photograph, stimulus.box, viewing).view(clicks)
            (folder / f"{file_names[stimulus.name]}.png").write_bytes(encode_png(pixels))
        return len(sharing_a_picture)

    groups = [list(group) for _, group in groupby(chosen, attrgetter("picture"))]
    done = 0
    with ThreadPoolExecutor(THREADS) as pool:
        for count in pool.map(render, groups):
            done += count
            progress("Rendering", done, len(chosen))
    return done


def safe_file_names(names: Iterable[str]) -> dict[str, str]:
    """Stems that stay in their folder and stay distinct, on Windows and macOS too."""
    stems = {}
    for name in names:
        stem = re.sub(r"[^\w.-]|^\.", "_", name)[:60] or "_"
        stems[name] = f"_{stem}" if WINDOWS_DEVICE.fullmatch(stem) else stem
    taken = set()
    for name in sorted(stems, key=lambda name: stems[name] != name):  # safe names keep theirs
        stem, copies = stems[name], 1
        while stems[name].casefold() in taken:
            copies += 1
            stems[name] = f"{stem}~{copies}"
        taken.add(stems[name].casefold())
    return stems
