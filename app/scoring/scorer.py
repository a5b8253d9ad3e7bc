"""Scores people's and models' answers alike, from the accepted names as they stand."""

import hashlib
import threading
from collections import defaultdict
from typing import NamedTuple

from cachetools import LRUCache
from sqlalchemy import ColumnElement, Connection, Select, func, select

from app.participation.tables import assignments, responses, trials
from app.scoring.decisions import in_force, standing_decisions
from app.scoring.tables import Verdict, category_lists, decisions
from app.stimuli.records import Stimulus
from app.studies.design import Design
from app.studies.tables import Mode, studies
from flaplab.answers import MATCHER_VERSION, Naming, category_names, match, normalise, pool_names


class Score(NamedTuple):
    correct: bool
    matched_name: str | None
    rule: str  # the matcher's, or "rejected"
    list_version: str
    doubtful: bool = False


class NameList(NamedTuple):
    """One target's names."""

    sources: dict[str, str]  # each accepted name: from "list", "naming" or "review"
    accepted: tuple[str, ...]
    rejected: tuple[str, ...]
    version: str  # the same names always give the same version


class Scorer:
    def __init__(self, connection: Connection, naming_study: str, revision: str) -> None:
        # Changes whenever any score might, so that caches know when to start again.
        self.revision = revision
        self.matcher = MATCHER_VERSION
        own_lists = select(category_lists.c.category, category_lists.c.names)
        self._lists = dict(connection.execute(own_lists.order_by(category_lists.c.id)).all())
        self._for_category: dict[str, list[str]] = defaultdict(list)
        self._for_target: dict[int, dict[str, Verdict]] = defaultdict(dict)
        for decision in in_force(standing_decisions(connection)):
            self._for_target[decision.stimulus_id][decision.answer] = decision.verdict
            if decision.verdict == Verdict.CATEGORY:
                self._for_category[normalise(decision.category)].append(decision.answer)
        self._named: dict[int, list[str]] = defaultdict(list)
        given = _naming_answers(naming_study, trials.c.stimulus_id, responses.c.answer)
        for stimulus_id, answer in connection.execute(given):
            self._named[stimulus_id].append(answer)
        self._name_lists: dict[int, NameList] = {}

    @property
    def listed_categories(self) -> list[str]:
        """Those for which the lab has a list of its own."""
        return list(self._lists)

    def listed_names(self, category: str) -> tuple[str, ...]:
        own = self._lists.get(normalise(category))
        return category_names(category) if own is None else (category, *own)

    def reviewed_names(self, category: str) -> list[str]:
        return sorted(set(self._for_category.get(normalise(category), ())))

    def category_names(self, category: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.listed_names(category), *self.reviewed_names(category)]))

    def naming(self, stimulus: Stimulus) -> Naming:
        known = self.category_names(stimulus.category or "")
        return pool_names(self._named.get(stimulus.id, ()), known=known)

    def name_list(self, stimulus: Stimulus) -> NameList:
        if (found := self._name_lists.get(stimulus.id)) is None:
            found = self._name_lists[stimulus.id] = self._gather(stimulus)
        return found

    def score(self, stimulus: Stimulus, answer: str) -> Score:
        names = self.name_list(stimulus)
        if names.rejected and normalise(answer) in names.rejected:
            return Score(False, None, "rejected", names.version)
        found = match(answer, names.accepted)
        return Score(found.correct, found.name, found.rule, names.version, found.doubtful)

    def _gather(self, stimulus: Stimulus) -> NameList:
        category = stimulus.category or ""
        verdicts = self._for_target.get(stimulus.id, {})
        rejected = tuple(sorted(key for key in verdicts if verdicts[key] == Verdict.REJECT))
        offered = {
            "list": self.listed_names(category),
            "naming": [pool.name for pool in self.naming(stimulus).accepted],
            "review": [*self.reviewed_names(category), *sorted(verdicts)],
        }
        sources: dict[str, str] = {}
        taken = set(rejected)
        for source, names in offered.items():
            for name in names:
                if (key := normalise(name)) not in taken:
                    taken.add(key)
                    sources[name] = source
        content = repr((sorted(taken), rejected)).encode()
        return NameList(
            sources, tuple(sources), rejected, f"v{hashlib.sha256(content).hexdigest()[:8]}"
        )


_recent: LRUCache[tuple[object, str, str], Scorer] = LRUCache(8)
_recent_lock = threading.Lock()


def load_scorer(connection: Connection, design: Design | None = None) -> Scorer:
    """Cheap while nothing has changed. With no design, no naming study adds its words."""
    naming_study = ""
    if design:
        naming_study = design.name if design.rules.shows_target else design.names_from
    stamps = (
        select(func.count(category_lists.c.id)),
        select(func.count(decisions.c.id)),
        _naming_answers(naming_study, func.count(), func.sum(responses.c.id)),
    )
    revision = "-".join(str(part) for stamp in stamps for part in connection.execute(stamp).one())
    key = connection.engine.url, naming_study, revision
    with _recent_lock:
        scorer = _recent.get(key)
    if scorer is None:
        scorer = Scorer(connection, naming_study, revision)
        with _recent_lock:
            _recent[key] = scorer
    return scorer


def _naming_answers(study: str, *columns: ColumnElement) -> Select:
    """Only real people's, so that no pilot or simulation decides what is right."""
    return (
        select(*columns)
        .select_from(responses.join(trials).join(assignments).join(studies))
        .where(
            studies.c.name == study,
            assignments.c.mode == Mode.LIVE,
            ~assignments.c.excluded,
            ~trials.c.practice,
        )
    )
