"""Entry, and the balance of places."""

import random
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from sqlalchemy import func, insert, select, update

from app.participation.entry import Visitor, admit_all
from app.participation.schedules import ScheduleCache
from app.records.places import is_surplus
from app.records.tables.participation import Status, assignments, current_status, places, trials
from app.records.tables.studies import Mode, State
from app.recruiting.interface import Arrival
from app.studies.service import edit_study, set_state
from tests.support.databases import on_both_engines
from tests.support.studies import arrive, design, knock, launch, link

pytestmark = pytest.mark.usefixtures("stimuli")


def column(database, what, *conditions):
    with database.read() as connection:
        query = select(what).select_from(assignments).where(*conditions)
        return connection.scalars(query.order_by(assignments.c.id)).all()


def exclude(database, person):
    with database.write() as connection:
        connection.execute(update(assignments).filter_by(token=person.token).values(excluded=True))


def pictures(person):
    return {trial.stimulus.picture for trial in person.schedule.trials}


@on_both_engines
def test_twenty_parallel_entries_with_one_id_make_one_assignment(database):
    visitor = Visitor(launch(database), Mode.LIVE, Arrival("link", "p1"), secrets.token_hex(16))
    # Each in a transaction of its own, as on twenty servers.
    with ThreadPoolExecutor(20) as pool:
        tokens = {
            token for [token] in pool.map(lambda _: admit_all(database, [visitor]), range(20))
        }
    assert column(database, assignments.c.token) == list(tokens)


@on_both_engines
def test_cells_balance_under_a_rush_with_dropouts_and_exclusions(database, client):
    study = launch(database, participants=50, trials=2, flap={"clicks": [0, 1]})
    rng = random.Random(0)
    counted = 0
    while counted < 50:
        with ThreadPoolExecutor(25) as pool:
            rush = list(pool.map(lambda _: arrive(client, database, study), range(50 - counted)))
        assert knock(client, link(database, study)).status_code == 409
        for person in rush:
            if (luck := rng.random()) < 0.3:
                person.leave()
                continue
            person.play()
            if luck < 0.4:
                exclude(database, person)
            else:
                counted += 1
    finishers = (assignments.c.status == Status.COMPLETED) & ~assignments.c.excluded
    cells = select(trials.c.stimulus_id, trials.c.condition).join(assignments).where(finishers)
    with database.read() as connection:
        fill = Counter(connection.execute(cells))
    assert len(fill) == 24
    assert set(fill.values()) == {4, 5}
    with database.read() as connection:
        met = select(trials.c.assignment_id, trials.c.condition)
        assert set(Counter(connection.execute(met)).values()) == {1}


def test_a_silent_place_reopens_and_the_late_finisher_is_kept(database, client):
    study = launch(database, participants=1, idle_minutes=1e-6)
    slow = arrive(client, database, study)
    slow.play(stop_at=1)
    assert column(database, current_status()) == [Status.ABANDONED]
    quick = arrive(client, database, study)
    assert pictures(quick) == pictures(slow)
    quick.play()
    assert slow.play()["ending"]["hand_back"]["code"]
    assert column(database, current_status()) == [Status.COMPLETED] * 2
    assert column(database, is_surplus()) == [True, False]


@on_both_engines
def test_a_place_far_back_is_filled_without_every_arrival_looking_there(database, monkeypatch):
    monkeypatch.setattr("app.records.places.LOOK_BACK", 4)
    study = launch(database, participants=12)

    def come(count):
        stranger = partial(Visitor, study, Mode.LIVE, Arrival("link", None))
        return admit_all(database, [stranger(secrets.token_hex()) for _ in range(count)])

    first, *_ = come(7)
    with database.write() as connection:
        connection.execute(update(assignments).filter_by(token=first).values(excluded=True))
    assert "full" in str(come(7)[-1])
    number = select(places.c.number).filter_by(id=assignments.c.place_id).scalar_subquery()
    assert column(database, number) == [*range(9), 0, 9, 10, 11]


def test_many_places_are_stored_in_short_transactions(database, client, monkeypatch):
    monkeypatch.setattr("app.records.places.TRIALS_A_TRANSACTION", 29)
    study, stored = launch(database, participants=30), set()
    write = database.write

    def counting_write():
        with database.read() as connection:
            stored.add(connection.scalar(select(func.count()).select_from(places)))
        return write()

    monkeypatch.setattr(database, "write", counting_write)
    assert knock(client, link(database, study)).is_success
    assert stored == {0, 10, 20, 30}


def test_those_who_have_the_same_cell_share_it_in_memory(database, client):
    study, cache = launch(database, participants=1), ScheduleCache(database)
    people = [arrive(client, database, study, Mode.SIMULATED) for _ in range(2)]
    assert len({id(trial) for each in people for trial in cache.load(each.token).trials}) == 3


def test_other_modes_take_no_live_place_and_are_never_full(database, client):
    study = launch(database, participants=1)
    for mode in (Mode.PREVIEW, Mode.PILOT, Mode.SIMULATED) * 2:
        arrive(client, database, study, mode)
    assert client.get(link(database, study)).status_code == 200
    assert column(database, assignments.c.id, assignments.c.mode == Mode.LIVE) == []
    assert knock(client, link(database, study)).status_code == 200
    assert "full" in knock(client, link(database, study)).json()["detail"]


def test_pausing_stops_arrivals_but_not_those_who_have_started(database, client):
    study = launch(database)
    early = arrive(client, database, study, participant="early")
    set_state(database, study.name, State.PAUSED)
    assert "paused" in knock(client, link(database, study)).json()["detail"]
    assert arrive(client, database, study, participant="early").token == early.token
    assert early.play()["status"] == Status.COMPLETED


def test_editing_conditions_makes_a_version_and_old_data_keeps_its_own(database, client):
    study = launch(database, flap={"clicks": [1]})
    before = arrive(client, database, study, participant="a")
    edited = edit_study(database, study.name, design(flap={"clicks": [2]}))
    after = arrive(client, database, study, participant="b")
    assert (edited.version.number, before.schedule.version.number) == (2, 1)
    assert edited.version.plan_id != study.version.plan_id
    assert arrive(client, database, study, participant="a").token == before.token
    assert {trial.condition.id for trial in before.schedule.trials} == {1}
    assert {trial.condition.id for trial in after.schedule.trials} == {2}


def test_rewording_or_raising_the_target_keeps_the_places_filled(database, client):
    study = launch(database, participants=1)
    first = arrive(client, database, study)
    edited = edit_study(database, study.name, design(participants=2, title="Hello"))
    assert edited.version.plan_id == study.version.plan_id
    assert not pictures(arrive(client, database, study)) & pictures(first)
    assert knock(client, link(database, study)).status_code == 409


def test_stored_places_stay_and_more_are_dealt_around_them(database, client, stimuli):
    study = launch(database, participants=1, trials=4, flap={"clicks": [1, 2]})
    uneven = [[stimulus.id, 1] for stimulus in stimuli[:4]]
    with database.write() as connection:
        place = {"plan_id": study.version.plan_id, "mode": Mode.LIVE, "number": 0, "cells": uneven}
        connection.execute(insert(places), place)
    study = edit_study(database, "study", design(participants=5, trials=4, flap={"clicks": [1, 2]}))
    people = [arrive(client, database, study).schedule.trials for _ in range(5)]
    first, *later = ([[trial.stimulus.id, trial.condition.id] for trial in own] for own in people)
    assert sorted(first) == uneven
    assert all(sorted(condition for _, condition in own) == [1, 1, 2, 2] for own in later)
    assert not [cell for own in later for cell in own if cell in uneven]


def test_nobody_sees_a_photograph_twice_across_a_pilot_and_linked_studies(database, client):
    first = launch(database, trials=4)
    second = launch(database, name="second", trials=4, linked=["study"])
    visits = [(first, Mode.PILOT), (second, Mode.LIVE), (first, Mode.LIVE)]
    seen = [pictures(arrive(client, database, *visit, participant="p")) for visit in visits]
    assert len(set.union(*seen)) == 12
    third = launch(database, name="third", linked=["study", "second"])
    assert "seen" in knock(client, link(database, third), participant="p").json()["detail"]


def test_practice_photographs_are_set_aside_and_give_feedback(database, client):
    study = launch(database, trials=10, practice={"trials": 2}, flap={"clicks": [0]})
    person = arrive(client, database, study)
    assert len(pictures(person)) == 12
    person.play(stop_at=0)
    category = person.schedule.trials[0].stimulus.category
    body = {
        "answer": category,
        "rt_ms": 1,
        "display_width": 1,
        "display_height": 1,
        "pixel_ratio": 1,
    }
    receipt = client.put(f"{person.api}/trials/0/response", json=body).json()
    assert receipt["feedback"] == {"correct": True, "category": category}
    person.play(stop_at=2)
    assert "feedback" not in client.put(f"{person.api}/trials/2/response", json=body).json()
    with database.read() as connection:
        assert connection.scalar(select(func.count()).where(trials.c.practice)) == 2
