"""Writes a timed study's pictures, for a lab that shows them with its own software."""

from pathlib import Path

from app.database.connection import Database
from app.fixations.importing import timed_study
from app.records.frames import FrameCache
from app.records.studies import plan_stimuli
from app.stimuli.previews import safe_file_names
from app.tasks.interface import Trial
from flaplab.progress import Progress, no_progress
from flaplab.tabular import write_table

HEADER = (
    *("stimulus", "file", "photograph", "frame_width", "frame_height"),
    *("flap_left", "flap_top", "flap_right", "flap_bottom"),
)


def write_pictures(
    database: Database, *, name: str, folder: Path, progress: Progress = no_progress
) -> int:
    """Sharp and flapped, with stimuli.csv beside them. Returns how many there are."""
    with database.read() as connection:
        study = timed_study(connection, name)
        stimuli = plan_stimuli(connection, study.version.plan_id).values()
    stems, frames = safe_file_names(each.name for each in stimuli), FrameCache(database)
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for stimulus in stimuli:
        file, trial = f"{stems[stimulus.name]}.png", Trial(study.design, stimulus, 0)
        (folder / file).write_bytes(frames.flapped_png(stimulus, study.design.viewing))
        rows.append((stimulus.name, file, stimulus.file_name, *trial.frame_size, *trial.flap))
        progress("Rendering", len(rows), len(stimuli))
    write_table(folder / "stimuli.csv", HEADER, rows)
    return len(rows)
