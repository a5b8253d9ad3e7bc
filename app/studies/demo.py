"""The study that `flaplab demo` runs."""

from sqlalchemy import select

from app.database.connection import Database
from app.design.study import parse_design
from app.records.stimuli import stimuli_of_set
from app.records.studies import Study, read_studies
from app.records.tables.scoring import Verdict
from app.records.tables.stimuli import stimulus_sets
from app.records.tables.studies import State, studies
from app.stimuli.demo import DEMO_NAMES, import_demo_set
from app.stimuli.fetching import fetch_coco_set
from app.studies.service import create_study
from app.trials.scoring.decisions import decide
from flaplab.progress import Progress

DEMO_MODEL = "clicknet-modern"
MOST_TRIALS = 10
COCO_PER_CATEGORY = 1


def prepare_demo(
    database: Database, *, coco: bool, coco_url: str | None, progress: Progress
) -> Study:
    """Makes what is missing, so that a second run carries on with the first one's data."""
    name = "demo-coco" if coco else "demo"
    with database.read() as connection:
        for study in read_studies(connection, studies.c.name == name):
            return study
        imported = connection.scalar(select(stimulus_sets.c.id).filter_by(name=name))
    if not imported and coco:
        fetch_coco_set(
            database,
            name=name,
            per_category=COCO_PER_CATEGORY,
            base_url=coco_url,
            progress=progress,
        )
    elif not imported:
        import_demo_set(database, name)
        _accept_demo_names(database, name)
    with database.read() as connection:
        photographs = len({stimulus.picture for stimulus in stimuli_of_set(connection, name)})
    design = {
        "name": name,
        "task": "flap",
        "stimuli": name,
        "participants": 100,
        "trials": min(photographs, MOST_TRIALS),
        "models": [DEMO_MODEL],
        "procedure": {"show_results": True},
    }
    return create_study(database, parse_design(design), state=State.LIVE)


def _accept_demo_names(database: Database, set_name: str) -> None:
    with database.write() as connection:
        for stimulus in stimuli_of_set(connection, set_name):
            for answer in DEMO_NAMES[stimulus.name]:
                decide(
                    connection,
                    actor="(model-labelled)",
                    stimulus_id=stimulus.id,
                    answer=answer,
                    verdict=Verdict.TARGET,
                )
