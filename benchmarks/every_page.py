"""Times every page and GET route, and the commands that read a study, at two sizes.

    python -m benchmarks.every_page [--sqlite]

The usual lab has 10 studies. One has 573 stimuli, 5,000 trials and a model. In another, 8 raters
have rated 100 scenes, and stand-ins serve as the networks. The large lab has ten times the studies,
stimuli, trials and scenes.
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import httpx
from sqlalchemy import select

from app.records.tables.participation import assignments, trials
from app.server.routers import ROUTERS
from app.studies.service import create_study
from app.worker.process import Worker
from benchmarks.export_data import STIMULI, fill, launch_large, stimuli_of
from benchmarks.rig import Rig, postgres_cluster, rig
from tests.support.expectation_studies import API, RatedStudy, stand_in_models
from tests.support.servers import start_command
from tests.support.studies import design, link, session_cookie

COMMANDS = [
    *(f"export flap --out OUT --format {each}" for each in ("csv", "parquet", "psych-ds", "xlsx")),
    *("report flap --out OUT", "export study --out OUT", "report study --out OUT"),
    *("recruiting payments flap --out OUT.csv", "names export OUT.csv", "backup OUT"),
    *("study list", "study show flap", "study clone flap copy", "study delete copy --yes"),
    *("study pause flap", "stimuli list", "stimuli render flap --out OUT", "model list"),
]


def build_lab(ours: Rig, client: httpx.Client, folder: Path, scale: int) -> dict[str, object]:
    """Returns a value for each parameter of the routes."""
    database = ours.database
    rated = RatedStudy(database, client, folder, scenes=100 * scale)
    rated.add_raters(8)
    with stand_in_models():
        for step in "fit", "predict", "fuse":
            asked = {} if step == "fit" else {"stimuli": "boxes"}
            asked |= {"allow_chance": True} if step == "predict" else {}
            client.post(f"{API}/{step}", json=asked).raise_for_status()
            Worker(database).catch_up()
    study = launch_large(database, "flap", 5000 * scale, model=True, stimuli=STIMULI * scale)
    fill(database, study, 5000 * scale)
    for number in range(10 * scale - 2):
        create_study(database, design(name=f"other-{number}", stimuli="flap"))
    ours.wait_for_pictures(min(STIMULI * scale, 1000))
    with database.read() as connection:
        own = select(trials, assignments.c.token).join(assignments).filter_by(study_id=study.id)
        trial = connection.execute(own.limit(1)).one()
    return {
        **{"assignment_id": trial.assignment_id, "trial_id": trial.id, "token": trial.token},
        **{"stimulus_id": trial.stimulus_id, "stimulus": trial.stimulus_id, "position": 0},
        **{"key": link(database, study).removeprefix("/s/"), "set_name": "flap", "number": 1},
        **{"analysis": "confusion", "table": "trials", "step": "fit"},
        "scene": stimuli_of(database, rated.study)[0].name,
    }


def addresses(values: dict[str, object]) -> Iterator[tuple[str, str]]:
    """Each GET route's pattern, and an address that fits it."""
    for router in ROUTERS:
        for path in (route.path for route in router.routes if "GET" in route.methods):
            own = {"name": "flap", "file_name": "confusion.png", "kind": "flapped", "format": "zip"}
            query = "?stimulus=1" if path.startswith("/api/stimuli/") else ""
            if "/expectations" in path:
                own |= {"name": "study", "file_name": "report.zip"}
                query = f"?stimulus={values['scene']}&category=car"
            elif path.endswith("{kind}.{format}"):
                own |= {"kind": "replay", "format": "svg"}
            yield path, path.format_map(defaultdict(lambda: "none", values | own)) + query


def time_lab(ours: Rig, folder: Path, scale: int) -> dict[str, tuple[float, ...]]:
    """Seconds for a first request and a second, or for one run of a command."""
    cookies, times = session_cookie(ours.database, name="timer"), {}
    client = httpx.Client(base_url=ours.server.url, cookies=cookies, timeout=600)
    for path, address in addresses(build_lab(ours, client, folder, scale)):
        replies = [client.get(address) for _ in range(2)]
        assert not replies[0].is_server_error, address
        if replies[0].is_client_error:
            print(f"Not timed: {path} answers {replies[0].status_code}")
        else:
            times[path] = tuple(reply.elapsed.total_seconds() for reply in replies)
    for number, command in enumerate(COMMANDS):
        words = (word.replace("OUT", str(folder / str(number))) for word in command.split())
        began = time.perf_counter()
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        assert start_command(*words, **silent).wait() == 0, command
        times[f"flaplab {command}"] = (time.perf_counter() - began,)
    return times


def main() -> None:
    labs = []
    with postgres_cluster() as cluster:
        for scale in 1, 10:
            engine = None if "--sqlite" in sys.argv else cluster
            with rig(engine, photographs=1) as ours, tempfile.TemporaryDirectory() as folder:
                labs.append(time_lab(ours, Path(folder), scale))
    print("| Seconds: first, second | Usual | Ten times |\n|---|---|---|")
    for name in sorted(labs[1], key=labs[1].get, reverse=True):
        cells = (", ".join(f"{each:.2f}" for each in lab[name]) for lab in labs)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
