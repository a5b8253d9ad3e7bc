from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.records.stimuli import stimuli_of_set
from app.stimuli.browsing import list_sets
from app.stimuli.editing import add_photograph, create_set, set_dropped
from flaplab.errors import InputError, NotFoundError
from flaplab.geometry import Box
from flaplab.pictures import encode_png
from tests.support.databases import on_both_engines
from tests.support.photographs import import_test_set, textured

CUP = (" Cup ", Box(10, 10, 20, 20))


def add(database, seed=0, boxes=(CUP,), content=None):
    content = content or encode_png(np.asarray(textured(seed)))
    return add_photograph(database, set_name="own", file_name="a.png", content=content, boxes=boxes)


def test_boxes_are_numbered_on_clipped_and_counted(database):
    import_test_set(database, "own", 3)
    added = add(database, boxes=[CUP, ("dog", Box(150, 100, 40, 40))])
    assert [(s.name, s.category, s.box, s.others) for s in added] == [
        ("4", "cup", (10, 10, 20, 20), {"dog": 1}),
        ("5", "dog", (150, 100, 10, 20), {"cup": 1}),
    ]


@on_both_engines
def test_photographs_added_at_once_get_different_names(database):
    create_set(database, name="own")
    with ThreadPoolExecutor(6) as pool:
        added = pool.map(lambda seed: add(database, seed)[0].name, range(6))
    assert sorted(added) == list("123456")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"content": b"text"}, "a.png: the picture is not one of"),
        ({"boxes": [CUP, ("dog", Box(500, 0, 5, 5))]}, "outside its picture"),
        ({"boxes": [("", Box(1, 1, 5, 5))]}, "needs a label"),
        ({"boxes": []}, "holds targets"),
        ({"seed": 0}, "already has that stimulus"),
    ],
)
def test_a_bad_addition_changes_nothing(database, change, message):
    create_set(database, name="own")
    first = add(database)
    with pytest.raises(InputError, match=message):
        add(database, **{"seed": 1} | change)
    with database.read() as connection:
        assert stimuli_of_set(connection, "own") == first


def test_a_photograph_without_boxes_is_a_scene(database):
    create_set(database, name="own")
    (scene,) = add(database, boxes=[])
    assert (scene.category, scene.box, scene.others) == (None, None, {})


@on_both_engines
def test_dropping_can_be_undone_and_touches_one_set(database):
    def counts():
        with database.read() as connection:
            return [(summary.stimuli, summary.dropped) for summary in list_sets(connection)]

    import_test_set(database, "a", 4)
    import_test_set(database, "b", 4)
    assert set_dropped(database, set_name="a", names=["1", "2"]) == 2
    with pytest.raises(NotFoundError, match="'9'"):
        set_dropped(database, set_name="a", names=["3", "9"])
    assert counts() == [(2, 2), (4, 0)]
    assert set_dropped(database, set_name="a", names=["2", "3"], dropped=False) == 1
    assert counts() == [(3, 1), (4, 0)]
