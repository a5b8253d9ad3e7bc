from dataclasses import replace

import pytest

from app.records.stimuli import stimuli_of_set
from app.records.studies import plan_stimuli
from app.stimuli.editing import correct_stimulus
from flaplab.errors import ConflictError
from flaplab.geometry import Box
from tests.support.databases import on_both_engines
from tests.support.photographs import import_test_set
from tests.support.studies import launch


def stored(database):
    with database.read() as connection:
        return stimuli_of_set(connection, "coco")


@on_both_engines
def test_an_unused_set_is_corrected_in_place(database):
    cup, dog, tv = import_test_set(
        database, photographs=1, boxes=3, categories=("cup", "dog", "TV")
    )
    correct_stimulus(database, set_name="coco", name="1", label=" tv", box=Box(150, 5, 40, 10))
    assert stored(database) == [
        replace(cup, category="TV", box=Box(150, 5, 10, 10)),
        replace(dog, others={"TV": 2}),
        replace(tv, others={"dog": 1, "TV": 1}),
    ]


@on_both_engines
def test_a_study_keeps_what_it_froze_and_the_set_gets_a_copy(database, stimuli):
    study = launch(database)
    assert correct_stimulus(database, set_name="coco", name="1", label="cup") == stimuli[0]
    copy = correct_stimulus(database, set_name="coco", name="1", label="mug")
    assert copy == replace(stimuli[0], id=copy.id, name="13", category="mug")
    with pytest.raises(ConflictError, match="corrected copy has replaced it"):
        correct_stimulus(database, set_name="coco", name="1", label="jug")
    assert stored(database) == [*stimuli[1:], copy]
    with database.read() as connection:
        frozen = plan_stimuli(connection, study.version.plan_id)
    assert list(frozen.values()) == [replace(stimuli[0], dropped=True), *stimuli[1:]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": " "}, "needs a label"),
        ({"label": "mug", "box": [500, 0, 5, 5]}, "outside its picture"),
        ({"box": [1, 1, "NaN", 5]}, "not four numbers"),
        ({"category": "mug"}, "category"),
    ],
)
def test_a_bad_correction_changes_nothing(admin, database, stimuli, change, message):
    refusal = admin.patch("/api/stimuli/coco/stimulus?stimulus=1", json=change)
    assert refusal.status_code == 422
    assert message in refusal.text
    assert stored(database) == stimuli
