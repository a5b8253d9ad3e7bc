"""The answers that an admin should look at, with nothing of who gave them or how."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from app.database.connection import Database
from app.participation.tables import assignments, responses, trials
from app.scoring.decisions import Decision, standing_decisions
from app.scoring.scorer import Scorer, load_scorer
from app.stimuli.records import Stimulus
from app.studies.records import Study, find_study, read_versions, stimuli_by_id
from app.studies.tables import Mode, plans, versions
from app.worker.tables import plays, replays
from flaplab.answers import normalise

ITEMS_AT_A_TIME = 300


class Item(BaseModel):
    stimulus: int
    category: str
    answer: str
    count: int
    accepted: list[str]
    taken_as: str | None  # the name that the matcher doubtfully took it for
    box: tuple[float, float, float, float]  # left, top, width and height, as fractions


class Queue(BaseModel):
    waiting: int
    items: list[Item]


def _stimulus_ids(connection: Connection, study: Study) -> set[int]:
    """Of all its plans."""
    planned = connection.scalars(select(plans.c.stimulus_ids).filter_by(study_id=study.id))
    return set().union(*planned)


def read_queue(database: Database, *, study: str, **asked: Any) -> Queue:
    """It scores every distinct answer, so the server leaves it to a helper process."""
    with database.snapshot() as connection:
        return review_queue(connection, find_study(connection, study), **asked)


def review_queue(
    connection: Connection, study: Study, *, admin: str, mode: Mode, second_opinion: bool
) -> Queue:
    """Most frequent first. A second opinion is on what others have decided and `admin` has not."""
    stimuli = stimuli_by_id(connection, sorted(_stimulus_ids(connection, study)))
    targets = {id_: stimulus for id_, stimulus in stimuli.items() if stimulus.box}
    scorer = load_scorer(connection, study.design)
    counts: Counter[tuple[int, str]] = Counter()
    for stimulus_id, answer, count in _answers(connection, study, mode):
        if stimulus_id in targets and (key := normalise(answer)):
            counts[stimulus_id, key] += count
    for stimulus in targets.values() if not study.design.rules.shows_target else ():
        naming = scorer.naming(stimulus)
        # A word that one admin accepted for the category has left review, but not for a second.
        for pool in naming.review + (naming.accepted if second_opinion else ()):
            counts[stimulus.id, pool.name] += pool.count

    standing = standing_decisions(connection)
    decided = {decision.item for decision in standing}
    if second_opinion:
        own = {decision.item for decision in standing if decision.actor == admin}
        waiting = [item for item in counts if item in decided and item not in own]
    else:
        waiting = [
            item for item in counts if item not in decided and _is_open(scorer, targets, item)
        ]
    waiting.sort(key=lambda item: (-counts[item], item))
    items = [
        _item(scorer, targets[id_], answer, counts[id_, answer], blind=second_opinion)
        for id_, answer in waiting[:ITEMS_AT_A_TIME]
    ]
    return Queue(waiting=len(waiting), items=items)


def study_decisions(connection: Connection, study: Study) -> list[Decision]:
    own = _stimulus_ids(connection, study)
    return [each for each in standing_decisions(connection) if each.stimulus_id in own]


def _is_open(scorer: Scorer, targets: dict[int, Stimulus], item: tuple[int, str]) -> bool:
    score = scorer.score(targets[item[0]], item[1])
    return score.doubtful or not score.correct


def _item(scorer: Scorer, stimulus: Stimulus, answer: str, count: int, *, blind: bool) -> Item:
    assert stimulus.box is not None
    assert stimulus.category is not None
    x, y, width, height = stimulus.box
    across, down = stimulus.size
    sources = scorer.name_list(stimulus).sources
    return Item(
        stimulus=stimulus.id,
        category=stimulus.category,
        answer=answer,
        count=count,
        # The first admin's verdict must not show through.
        accepted=[
            name
            for name, source in sources.items()
            if not (blind and (source == "review" or normalise(name) == answer))
        ],
        taken_as=None if blind else scorer.score(stimulus, answer).matched_name,
        box=(x / across, y / down, width / across, height / down),
    )


def _answers(connection: Connection, study: Study, mode: Mode) -> Iterator[tuple[int, str, int]]:
    """(stimulus id, answer, how often): people's and models' alike."""
    counted = (
        assignments.c.study_id == study.id,
        assignments.c.mode == mode,
        ~assignments.c.excluded,
        ~trials.c.practice,
    )
    typed = (trials.c.stimulus_id, responses.c.answer)
    people = select(*typed, func.count()).select_from(responses.join(trials).join(assignments))
    yield from connection.execute(people.where(*counted).group_by(*typed))

    replayed = select(trials.c.stimulus_id, replays.c.guesses)
    replayed = replayed.select_from(replays.join(trials).join(assignments)).where(*counted)
    guesses = {(id_, made[-1]) for id_, made in connection.execute(replayed)}
    every_version = read_versions(connection, versions.c.study_id == study.id)
    for plan_id, design in {each.plan_id: each.design for each in every_version}.items():
        played = select(plays.c.stimulus_id, plays.c.guesses).filter_by(plan_id=plan_id)
        for id_, made in connection.execute(played):
            guesses |= {(id_, made[min(budget, len(made) - 1)]) for budget in design.conditions}
    # A model repeats itself, so each of its guesses counts once.
    yield from ((id_, guess, 1) for id_, guess in guesses)
