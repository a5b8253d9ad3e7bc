"""Finds the scores of whole columns of answers to a plan's stimuli."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from app.trials.arrow import (
    beside,
    conform,
    fetch,
    from_rows,
    integers,
    joined,
    labelled,
    places_in,
)
from app.trials.scoring.scorer import Score, Scorer, stored_scores, text_key

_SCORES = pa.schema(
    {"key": pa.int64()}
    | dict.fromkeys(Score._fields, pa.string())
    | dict.fromkeys(["correct", "doubtful", "exact"], pa.bool_())
)


class ScoreTable:
    def __init__(self, connection: Connection, scorer: Scorer) -> None:
        self._scorer = scorer
        self._text_key = cache(text_key)
        versions = [(id_, target.version) for id_, target in scorer.names.targets.items()]
        self._versions = from_rows(versions, ["stimulus_id", "list_version"])
        self._known = conform(fetch(connection, stored_scores(scorer.plan_id)), _SCORES)
        self._outdated: dict[int, Score] = {}
        if scorer.outdates_stored:
            rows = zip(*self._known.to_pydict().values(), strict=True)
            self._outdated = {row[0]: Score._make(row[1:]) for row in rows}
            self._known = _SCORES.empty_table()

    def of(self, rows: pa.Table) -> pa.Table:
        """For rows with a `stimulus_id`, a `condition` and an `answer`."""
        scores = self._as_typed(rows["stimulus_id"], rows["answer"])
        if not self._scorer.choice_conditions:
            return scores
        chosen = places_in(
            rows["condition"], pa.array([*self._scorer.choice_conditions])
        ).is_valid()
        answers, exact = rows["answer"].cast(pa.string()), scores["exact"]
        is_category = pc.is_in(answers, pa.array(list(self._scorer.names.categories)))
        as_chosen = {
            "correct": exact,
            "rule": "choice",
            "matched_name": pc.if_else(exact, answers, None),
            "answer_category": pc.if_else(
                pc.and_not(is_category, exact), answers, scores["answer_category"]
            ),
        }
        replaced = {name: pc.if_else(chosen, new, scores[name]) for name, new in as_chosen.items()}
        return beside(pa.table(replaced), scores)

    def _as_typed(self, stimulus_ids: pa.ChunkedArray, answers: pa.ChunkedArray) -> pa.Table:
        coded = pc.dictionary_encode(answers.cast(pa.string()).combine_chunks())
        words, which_word = coded.dictionary.to_pylist(), coded.indices.to_numpy()
        ids = integers(stimulus_ids)
        keys = ids ^ np.array([self._text_key(word) for word in words], np.int64)[which_word]
        places = places_in(keys, self._known["key"])
        if places.null_count:
            unknown = np.flatnonzero(places.is_null())
            new = np.column_stack([keys, ids, which_word])[unknown].tolist()
            rows = [
                (key, *self._scorer.score((id_, words[word]), self._outdated.get(key)))
                for key, id_, word in set(map(tuple, new))
            ]
            more = conform(from_rows(rows, _SCORES.names), _SCORES)
            self._known = pa.concat_tables([self._known, more]).combine_chunks()
            places = places_in(keys, self._known["key"])
        found = self._known.drop_columns(["key", "doubtful"]).take(places)
        found = joined(
            found.append_column("stimulus_id", stimulus_ids), self._versions, "stimulus_id"
        )
        return labelled(found, matcher_version=self._scorer.matcher)
