import json

import pytest

from app.records.stimuli import stimuli_of_set
from app.stimuli.scenes import import_scenes
from flaplab.errors import InputError
from tests.support.photographs import write_coco_set


@pytest.fixture
def annotations(tmp_path):
    """1 has a car, 2 a crowd of people, 5 a car with no usable box, and 6 nothing."""
    path = write_coco_set(tmp_path, 6, categories=("car", "Person", "cup", "dog"))
    document = json.loads(path.read_text(encoding="utf-8"))
    document["annotations"][1]["iscrowd"] = document["annotations"][3]["iscrowd"] = 1
    document["annotations"][4]["bbox"] = [1, 1, 0, 0]
    del document["annotations"][5]
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


@pytest.fixture
def run(database, tmp_path):
    def run(name="scenes", **options):
        report = import_scenes(database, name=name, images=tmp_path / "images", **options)
        with database.read() as connection:
            return report, stimuli_of_set(connection, name)

    return run


def test_scenes_lack_cars_and_people_even_in_crowds(run, annotations):
    report, scenes = run(annotations=annotations)
    assert {s.name: s.others for s in scenes} == {"3": {"cup": 1}, "4": {"dog": 1}, "6": {}}
    assert {(s.category, s.box) for s in scenes} == {(None, None)}
    assert report.skipped.counts == {"scene shows car": 2, "scene shows Person": 1}


def test_a_count_draws_a_seeded_sample(run, annotations):
    def names(name, count):
        report, scenes = run(name, annotations=annotations, without=["CUP"], count=count, seed=3)
        return [scene.name for scene in scenes], list(report.shortfalls.values())

    assert names("one", 3) == names("two", 3)
    assert len(names("three", 3)[0]) == 3
    assert names("all", 7) == (["1", "2", "4", "5", "6"], [2])


def test_a_category_that_was_not_annotated_is_not_taken_as_absent(run, annotations):
    with pytest.raises(InputError, match=r"no category 'cars'.*nearest are: car"):
        run(annotations=annotations, without=["cars"])


def test_a_bare_folder_gives_all_its_pictures(run, annotations, tmp_path):
    (tmp_path / "images/notes.txt").touch()
    (tmp_path / "images/broken.JPG").touch()
    report, scenes = run()
    assert [scene.name for scene in scenes] == [f"scene-000{n}.jpg" for n in range(1, 7)]
    assert report.skipped.counts.total() == 2
