import pytest

from flaplab.expectations.given_files import match_names
from flaplab.expectations.scenes import ScenePicture


@pytest.mark.parametrize(
    ("stored", "given", "expected"),
    [
        (["a/1.jpg", "b/1.jpg"], ["B\\1.JPG", "a/1.jpg"], ["a/1.jpg", "B\\1.JPG"]),
        (["a/1.jpg", "2.jpg"], ["1.jpg", "2"], ["1.jpg", "2"]),
        (["a/1.jpg", "b/1.jpg"], ["1.jpg"], [None, None]),
        (["a/1.jpg", "b/1.jpg"], ["a/1.jpg"], ["a/1.jpg", None]),
        (["1.jpg"], ["a/1.jpg", "b/1.jpg"], [None]),
    ],
)
def test_a_name_is_matched_only_where_it_is_unambiguous(stored, given, expected):
    scenes = [ScenePicture(f"scene {n}", bytes, file_name=name) for n, name in enumerate(stored)]
    assert list(map(match_names(scenes, given).get, scenes)) == expected
