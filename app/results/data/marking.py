"""Scores whole columns of answers to a plan's stimuli, and finds the categories that they name."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.results.data.arrow import places_in, schema_of
from app.results.data.columns import named
from app.results.data.memo import Memo, digests, digests_of_lists
from app.scoring.scorer import Scorer
from app.stimuli.records import Stimulus
from flaplab.answers import categorise, match, normalise, shipped_names

_SCORES = schema_of(named("correct matched_name rule list_version exact"))
_CATEGORIES = schema_of(named("answer_category"))


class Marker:
    def __init__(self, scorer: Scorer, stimuli: list[Stimulus], folder: Path) -> None:
        self._scorer, self._stimuli = scorer, stimuli
        self._ids = pa.array([each.id for each in stimuli], pa.int64())
        self._scores = Memo(folder / "scores.arrow", _SCORES)
        self._categories = Memo(folder / "categories.arrow", _CATEGORIES)
        self._category_named = lru_cache(None)(lambda name: categorise(name, self._lists))

    def scores(self, stimulus_ids: pa.ChunkedArray, answers: pa.ChunkedArray) -> pa.Table:
        words, which_word = _coded(answers)
        which_stimulus = places_in(stimulus_ids, self._ids).to_numpy()

        def score(row: int) -> tuple[Any, ...]:
            stimulus, answer = self._stimuli[which_stimulus[row]], words[which_word[row]]
            found = self._scorer.score(stimulus, answer)
            exact = normalise(answer) == normalise(stimulus.category or "")
            return found.correct, found.matched_name, found.rule, found.list_version, exact

        keys = self._targets[which_stimulus] ^ digests(words)[which_word]
        return self._scores.look_up(keys, score)

    def categories(self, answers: pa.ChunkedArray) -> pa.ChunkedArray:
        words, which_word = _coded(answers)

        def category(place: int) -> tuple[str | None]:
            # One match against all names, since most distinct answers are typos or name nothing.
            found = match(words[place], self._all_names)
            return (self._category_named(found.name) if found.correct else None,)

        keys = self._all_lists ^ digests(words)
        return self._categories.look_up(keys, category)["answer_category"].take(which_word)

    def keep(self) -> None:
        """Spares other processes the matching. Call it once all answers have been through here."""
        self._scores.keep()
        self._categories.keep()

    @cached_property
    def _targets(self) -> np.ndarray:
        lists = ((each.category, self._scorer.name_list(each)) for each in self._stimuli)
        return digests_of_lists((name, own.accepted, own.rejected) for name, own in lists)

    @cached_property
    def _lists(self) -> dict[str, tuple[str, ...]]:
        """The plan's categories, and COCO's others if the plan's are all COCO's."""
        categories = {each.category for each in self._stimuli if each.category}
        if categories <= shipped_names().keys():
            categories = set(shipped_names())
        return {name: self._scorer.category_names(name) for name in sorted(categories)}

    @cached_property
    def _all_lists(self) -> np.ndarray:
        return digests_of_lists([self._lists])

    @cached_property
    def _all_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for names in self._lists.values() for name in names))


def _coded(answers: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """The distinct answers, and each row's place among them."""
    coded = pc.dictionary_encode(answers.combine_chunks())
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()
