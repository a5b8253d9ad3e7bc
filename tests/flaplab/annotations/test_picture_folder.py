import unicodedata

import pytest

from flaplab.annotations.boxes import Photograph, Skipped
from flaplab.annotations.picture_folder import AMBIGUOUS, MISSING, PictureFolder
from flaplab.errors import InputError

NFC, NFD = (unicodedata.normalize(form, "café.jpg") for form in ("NFC", "NFD"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["a.jpg"], {"../../a.jpg": "a.jpg"}),
        (["a.jpg"], {"C:\\Users\\lab\\Desktop\\a.jpg": "a.jpg"}),
        (["a.jpg"], {"images/train/A.JPG": "a.jpg"}),
        (["deep/er/a.jpg"], {"a.jpg": "deep/er/a.jpg"}),
        ([NFD], {NFC: NFD}),
        ([NFC], {NFD: NFC}),
        (["1/a.jpg", "2/a.jpg"], {"x\\1\\a.jpg": "1/a.jpg", "2/a.jpg": "2/a.jpg"}),
        (["a.jpg", "thumbnails/a.jpg"], {"a.jpg": "a.jpg"}),
        (["a.jpg", "__MACOSX/a.jpg", ".cache/a.jpg"], {"b/a.jpg": "a.jpg"}),
        (["1/a.jpg", "2/a.jpg"], {"a.jpg": AMBIGUOUS}),
        (["a.jpg", "1/a.jpg"], {"2/a.jpg": AMBIGUOUS}),
        (["a.jpg"], {"1/a.jpg": AMBIGUOUS, "2/a.jpg": AMBIGUOUS}),
        (["1/a.jpg"], {"1/a.jpg": "1/a.jpg", "2/a.jpg": MISSING}),
        (["a.jpg"], {"../outside.jpg": MISSING, "": MISSING, "..": MISSING}),
    ],
)
def test_names_are_matched_within_the_folder(tmp_path, files, expected):
    for file in [*files, "../outside.jpg"]:
        (tmp_path / "images" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "images" / file).touch()
    skipped = Skipped()
    photographs = [Photograph(name, name) for name in expected]
    located = PictureFolder(tmp_path / "images").locate(photographs, skipped)
    reasons = {name: reason for reason, names in skipped.examples.items() for name in names}
    assert {p.id: located.get(p) or reasons[p.id] for p in photographs} == expected


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        PictureFolder(tmp_path / "nowhere")
