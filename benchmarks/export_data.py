"""A large made-up flap study, written straight into the database."""

import random
from collections.abc import Iterator
from typing import Any

from sqlalchemy import func, insert, select, text

from app.database.connection import Database
from app.database.schema import now
from app.quality.tallying import tally_next
from app.records.backlog import players_of
from app.records.studies import Study, plan_stimuli
from app.records.tables.participation import Status, actions, assignments, places, responses, trials
from app.records.tables.studies import Mode
from app.records.tables.worker import plays, replays
from app.tasks.stimulus import Stimulus
from flaplab.answers import shipped_names
from tests.support.photographs import import_test_set
from tests.support.results import install_oracle
from tests.support.studies import launch

STIMULI, TRIALS_EACH, BUDGETS = 573, 50, (1, 2, 4, 8)
CATEGORIES = list(shipped_names())
NAMES = [name for category, names in shipped_names().items() for name in (category, *names)]
DISPLAY = {"display_width": 612.5, "display_height": 612.5, "pixel_ratio": 1.25, "resumed": False}


def launch_large(
    database: Database, name: str, count: int, *, model: bool, stimuli: int = STIMULI
) -> Study:
    """With room for `count` trials and some more, by default on the paper's number of stimuli."""
    import_test_set(database, name, stimuli, categories=CATEGORIES, size=(96, 72))
    install_oracle(database)
    size = {"participants": count // TRIALS_EACH + 100, "trials": TRIALS_EACH}
    return launch(database, name=name, stimuli=name, models=["oracle"] * model, viewing={}, **size)


def made_up_people(stimuli: list[Stimulus], count: int) -> Iterator[list[dict[str, Any]]]:
    """Each participant's trials. Four answers in ten are right, and one in twenty has a typo."""
    rng = random.Random(0)

    def trial(stimulus: Stimulus) -> dict[str, Any]:
        answer = (stimulus.category if rng.random() < 0.4 else None) or rng.choice(NAMES)
        if rng.random() < 0.05:
            place = rng.randrange(len(answer))
            answer = answer[:place] + rng.choice("aeinrst") + answer[place + 1 :]
        budget = rng.choice(BUDGETS)
        times = sorted(round(rng.uniform(400, 900 * budget), 1) for _ in range(budget))
        return {
            "stimulus": stimulus.id,
            "category": stimulus.category,
            "click_budget": budget,
            "clicks": [
                {"x": rng.randrange(400), "y": rng.randrange(400), "time_ms": time_ms}
                for time_ms in times
            ],
            "reveal_ms": [round(rng.uniform(15, 90), 1) for _ in times],
            "answer": answer,
            "rt_ms": round(times[-1] + rng.uniform(300, 5000), 1),
            **DISPLAY,
        }

    for _ in range(count // TRIALS_EACH):
        yield [trial(stimulus) for stimulus in rng.sample(stimuli, TRIALS_EACH)]


def stimuli_of(database: Database, study: Study) -> list[Stimulus]:
    with database.read() as connection:
        return list(plan_stimuli(connection, study.version.plan_id).values())


def fill(database: Database, study: Study, count: int) -> None:
    """`count` answered trials, which the study's model, if any, has played and replayed."""
    stimuli, rng, plan_id = stimuli_of(database, study), random.Random(1), study.version.plan_id
    keys = [player.key for player in players_of(study.version)]

    def guesses(category: str | None, clicks: int) -> list[str | None]:
        return [category if rng.random() < 0.35 else rng.choice(CATEGORIES)] * (clicks + 1)

    with database.write() as connection:
        for key in keys:
            for each in stimuli:
                clicks = [[rng.randrange(400), rng.randrange(400)] for _ in range(8)]
                play = {
                    "stimulus_id": each.id,
                    "clicks": clicks,
                    "guesses": guesses(each.category, 8),
                }
                connection.execute(insert(plays), {"plan_id": plan_id, **key, **play})
        last = connection.scalar(select(func.max(trials.c.id))) or 0
        for number, person in enumerate(made_up_people(stimuli, count)):
            own, at = _assignment(connection, study, number), {"stored_at": now()}
            rows: dict[Any, list[Any]] = {trials: [], actions: [], responses: [], replays: []}
            for position, trial in enumerate(person):
                last += 1
                cell = {"stimulus_id": trial["stimulus"], "condition": trial["click_budget"]}
                place = {"assignment_id": own, "position": position, "practice": False}
                rows[trials].append({"id": last, **place, **cell})
                of = {"trial_id": last, **at}
                rows[actions] += [
                    of | each | {"index": i} for i, each in enumerate(trial["clicks"])
                ]
                said = {name: trial[name] for name in ("answer", "rt_ms", *DISPLAY)}
                rows[responses].append(of | said | {"details": {"reveal_ms": trial["reveal_ms"]}})
                replayed = {"guesses": guesses(trial["category"], trial["click_budget"])}
                rows[replays] += [of | key | replayed for key in keys]
            for table, values in rows.items():
                if values:
                    connection.execute(insert(table), values)
        if database.is_postgres:
            connection.execute(text(f"SELECT setval('trials_id_seq', {last})"))
    if database.is_postgres:
        with database.read() as connection:
            connection.execute(text("VACUUM ANALYZE"))  # as autovacuum would have by now
    while tally_next(database):  # and as a running server would have
        pass


def _assignment(connection: Any, study: Study, number: int) -> int:
    place = {"plan_id": study.version.plan_id, "mode": Mode.LIVE, "number": number, "cells": []}
    return connection.scalar(
        insert(assignments).returning(assignments.c.id),
        {
            **dict.fromkeys(["token", "person", "owner"], f"{study.id}-{number}"),
            **dict.fromkeys(["expires_at", "ended_at"], now()),
            "place_id": connection.scalar(insert(places).returning(places.c.id), place),
            "study_id": study.id,
            "version_id": study.version.id,
            "mode": Mode.LIVE,
            "seed": number,
            "status": Status.COMPLETED,
            "unlocked": TRIALS_EACH + 1,
            "completion_code": "MADEUP",
        },
    )
