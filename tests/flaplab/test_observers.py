from types import SimpleNamespace

import numpy as np
import pytest

from flaplab.errors import InputError
from flaplab.observers import Play, Trial, checked_plays

TWO = ["cup", "cup"]


@pytest.mark.parametrize(
    ("plays", "fault"),
    [
        ([], "gave 0 plays for 1 trials"),
        ([Play([], ["cup"])], "gave 1 guesses"),
        ([Play([], [3, 4])], "not a list of category names"),
        ([Play([], TWO, probabilities=[{}])], "not one mapping of names for each guess"),
        ([Play([], TWO, probabilities=[{}, {"cup": 7.5}])], "with a sum above 1"),
        ([Play([], TWO, probabilities=[{}, {"cup": np.nan}])], "below 0"),
        ([Play([], "tv")], "not a list of category names"),
        ([Play([(1, 1), (2, 2)], TWO)], "made 2"),
        ([Play([(64, 1)], TWO)], "outside the 64x48 frame"),
        ([Play([(1, 1)], TWO, np.ones((5, 5)))], r"attention of shape \(5, 5\)"),
    ],
)
def test_a_play_that_breaks_the_interface_is_refused(plays, fault):
    trial = Trial(SimpleNamespace(size=(64, 48)), 1)
    with pytest.raises(InputError, match=fault):
        checked_plays("mine", SimpleNamespace(play=lambda trials: plays), [trial])
