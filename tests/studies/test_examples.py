from pathlib import Path

from app.design.study import parse_study_file
from app.records.tables.studies import State
from app.stimuli.scenes import import_scenes
from app.studies.service import create_study
from tests.support.photographs import import_test_set, write_coco_set
from tests.support.studies import arrive

EXAMPLES = Path(__file__).parents[2] / "examples"
# Participants, trials and conditions, as the papers give them. In the order of creation.
PAPERS = {
    "lift-the-flap-naming": (10, 573, [0]),
    "lift-the-flap": (100, 50, [1, 2, 4, 8]),
    "lift-the-flap-timed": (4, 573, [200, 400, 800, 1600]),
    "expectations": (11, 650, [0]),
}


def test_every_example_is_its_papers_design_and_can_be_played(database, client, tmp_path):
    assert {path.stem for path in EXAMPLES.glob("*.toml")} == PAPERS.keys()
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
