import runpy
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from app.design.study import parse_design, parse_study_file
from app.records.tables.studies import Mode, State
from app.results.reporting import write_report
from app.stimuli.importing import import_boxes
from app.stimuli.scenes import import_scenes
from app.studies.service import create_study
from app.worker.process import Worker
from tests.support.models import install_tiny_model
from tests.support.photographs import CATEGORIES, import_test_set, write_coco_set
from tests.support.results import exported
from tests.support.studies import arrive

EXAMPLES = Path(__file__).parents[2] / "examples"
# Participants, trials and conditions, as the papers give them. In the order of creation.
PAPERS = {
    "lift-the-flap-naming": (10, 573, [0]),
    "lift-the-flap": (100, 50, [1, 2, 4, 8]),
    "lift-the-flap-timed": (4, 573, [200, 400, 800, 1600]),
    "expectations": (11, 650, [0]),
}
# The factor that each is about, its levels, and words of its methods paragraph.
CONTEXT_STUDIES = {
    "amount-of-context": ("window_ratio", {0, 2, 4, 8, 16, 128}, "ratio 0, 2, 4, 8, 16 or 128"),
    "blurred-context": ("context_sigma", {0, 1, 2, 4, 8, 16}, "σ = 0, 1, 2, 4, 8 or 16 pixels"),
    "jigsaw-context": ("jigsaw_grid", {1, 2, 4, 8}, "4 × 4 or 8 × 8 pieces"),
    "backward-mask": ("mask_ms", {0, 500}, "followed it for 0 or 500 ms"),
    "four-way-choice": ("context", {"full", "blurred", "window", "jigsaw"}, "left intact; blurred"),
}


def test_every_example_is_its_papers_design_and_can_be_played(database, client, tmp_path):
    assert {path.stem for path in EXAMPLES.glob("*.toml")} == {
        *PAPERS,
        *CONTEXT_STUDIES,
        "congruence",
        "first-study",  # the README's
    }
    import_test_set(database, "coco", 573, size=(32, 24))
    write_coco_set(tmp_path, 650, boxes=0, size=(32, 24), seed=1)
    import_scenes(database, name="scenes", images=tmp_path / "images")
    for name, expected in PAPERS.items():
        design = parse_study_file((EXAMPLES / f"{name}.toml").read_bytes())
        assert (
            design.participants,
            design.trials,
            [each.id for each in design.conditions],
        ) == expected
        person = arrive(client, database, create_study(database, design, state=State.LIVE))
        assert len(person.schedule.trials) == design.trials
        assert person.play(stop_at=1)["position"] == 1


@pytest.mark.parametrize("name", CONTEXT_STUDIES)
def test_a_context_study_is_played_by_people_and_a_model_and_reported(
    database, client, tmp_path, name
):
    factor, levels, words = CONTEXT_STUDIES[name]
    fields = tomllib.loads((EXAMPLES / f"{name}.toml").read_text(encoding="utf-8"))
    import_test_set(database, "coco", 12)
    model = install_tiny_model(database.settings.models_folder, categories=CATEGORIES)
    fields["viewing"] |= {"width": 64, "height": 64}
    small = {"participants": 3, "trials": 6, "models": [model], "seed": 1}
    study = create_study(database, parse_design(fields | small), state=State.LIVE)
    for _ in range(3):
        assert arrive(client, database, study, Mode.SIMULATED).play()["status"] == "completed"
    Worker(database).catch_up()

    rows = exported(database, tmp_path / "data", name, mode=Mode.SIMULATED)["trials"]
    met = rows.groupby("observer")[factor].agg(set).to_dict()
    assert met == {"simulated": levels, model: levels}
    write_report(database, name=name, folder=tmp_path, mode=Mode.SIMULATED, page_only=True)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert words in page
    assert ("made to guess hidden objects" in page) == (fields["task"] == "recognition")


def test_the_congruence_study_runs_on_pasted_objects(database, client, tmp_path):
    make_pictures = runpy.run_path(EXAMPLES / "congruence" / "make_pictures.py")["make_pictures"]
    made = tmp_path / "versions"
    make_pictures(write_coco_set(tmp_path, 36), tmp_path / "images", made, 6)
    import_boxes(database, name="versions", annotations=made / "boxes.csv", images=made)
    fields = tomllib.loads((EXAMPLES / "congruence.toml").read_text(encoding="utf-8"))
    model = install_tiny_model(database.settings.models_folder, categories=CATEGORIES)
    fields["viewing"] |= {"width": 64, "height": 64}
    small = {"participants": 3, "trials": 6, "models": [model], "seed": 1}
    study = create_study(database, parse_design(fields | small), state=State.LIVE)
    for _ in range(3):
        person = arrive(client, database, study, Mode.SIMULATED)
        assert person.play()["status"] == "completed"
        shown = [trial.stimulus.attributes for trial in person.schedule.trials]
        assert len({each["scene"] for each in shown}) == 6
        levels = Counter(each["congruence"] for each in shown)
        assert levels == {"original": 2, "congruent": 2, "incongruent": 2}
    Worker(database).catch_up()

    rows = exported(database, tmp_path / "data", "congruence", mode=Mode.SIMULATED)["trials"]
    assert rows.groupby("observer")["stimulus"].nunique().to_dict() == {"simulated": 18, model: 18}
    assert set(rows["congruence"]) == {"original", "congruent", "incongruent"}
    write_report(database, name="congruence", folder=tmp_path, mode=Mode.SIMULATED, page_only=True)
    assert "18 objects" in (tmp_path / "report.html").read_text(encoding="utf-8")
