"""Writes a timed study's pictures, for a lab that shows them with its own software."""

from itertools import product
from pathlib import Path

from app.database.connection import Database
from app.fixations.importing import timed_study
from app.records.frames import FrameCache
from app.records.studies import plan_stimuli
from app.stimuli.previews import safe_file_names
from app.tasks.interface import Trial
from flaplab.phrases import level_text
from flaplab.progress import Progress, no_progress
from flaplab.tabular import write_table

HEADER = (
    *("stimulus", "file", "photograph", "frame_width", "frame_height"),
    *("flap_left", "flap_top", "flap_right", "flap_bottom"),
)


def write_pictures(
    database: Database, *, name: str, folder: Path, progress: Progress = no_progress
) -> int:
    """As participants see them, with stimuli.csv beside them. Returns how many there are."""
    with database.read() as connection:
        study = timed_study(connection, name)
        stimuli = plan_stimuli(connection, study.version.plan_id).values()
    stems, frames = safe_file_names(each.name for each in stimuli), FrameCache(database)
    design, rows = study.design, []
    factors = [each.name for each in design.factors if each.setting.startswith("viewing.")]
    hidden = design.task_type.hides_target
    shown = {each.viewing: each for each in design.conditions}.values()
    for stimulus, (number, condition) in product(stimuli, enumerate(shown, 1)):
        # A folder for each viewing, so that a file's name still names its stimulus.
        file = f"{number}/" * (len(shown) > 1) + f"{stems[stimulus.name]}.png"
        trial = Trial(design, stimulus, condition)
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(frames.flapped_png(stimulus, trial.viewing, hidden=hidden))
        levels = (level_text(condition.levels[name]) for name in factors)
        place = *trial.frame_size, *trial.flap
        rows.append((stimulus.name, file, stimulus.file_name, *place, *levels))
        progress("Rendering", len(rows), len(stimuli) * len(shown))
    write_table(folder / "stimuli.csv", (*HEADER, *factors), rows)
    return len(rows)
