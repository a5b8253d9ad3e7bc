"""What somebody who only opens a plain link can hold, and leave behind."""

from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from app.participation.addresses import LOOPBACK, network_of
from app.participation.holding import delete_floods
from app.participation.leaving import withdraw
from app.records.tables.accounts import audit_log
from app.records.tables.participation import assignments
from app.records.tables.studies import Mode
from tests.support.databases import on_both_engines
from tests.support.studies import arrive, knock, launch, link

pytestmark = pytest.mark.usefixtures("stimuli")


def coming_from(client, address):
    return TestClient(client.app, client=(address, 1))


def pass_minutes(database, minutes):
    gone = timedelta(minutes=minutes)
    with database.write() as connection:
        for row in connection.execute(select(assignments)).all():
            own = update(assignments).filter_by(id=row.id)
            connection.execute(
                own.values(started_at=row.started_at - gone, expires_at=row.expires_at - gone)
            )


def test_a_place_is_held_briefly_until_its_holder_starts(database, client):
    study = launch(database, participants=3, idle_minutes=20_000)
    _bare, reader, player = (arrive(client, database, study) for _ in range(3))
    reader.play(stop_at=0)
    player.play(stop_at=1)
    pass_minutes(database, 4)
    assert [knock(client, link(database, study)).is_success for _ in range(3)] == [1, 1, 0]


def test_an_open_page_keeps_its_place_for_half_an_hour(database, client):
    study = launch(database, participants=1)
    reader = arrive(client, database, study)
    for _ in range(15):
        assert client.post(f"{reader.api}/stay").is_success
        pass_minutes(database, 2)
    assert "full" in knock(client, link(database, study)).text
    client.post(f"{reader.api}/stay")
    pass_minutes(database, 2)
    assert knock(client, link(database, study)).is_success


def test_a_recruited_person_has_the_whole_idle_time_from_the_first(database, client):
    study = launch(database, participants=2, recruiting={"recruiter": "connect"})
    first = arrive(client, database, study, participantId="A1")
    pass_minutes(database, 10)
    second = arrive(client, database, study, participantId="B2")
    assert first.schedule.seed != second.schedule.seed  # which follows the place


@on_both_engines
def test_one_address_is_bounded_though_it_leaves_and_others_get_in(database, client):
    database.settings.places_per_address = 3
    study, school = launch(database), coming_from(client, "192.0.2.1")
    path = link(database, study)
    playing = arrive(school, database, study, participant="p")
    playing.play(stop_at=1)
    for _ in range(2):
        arrive(school, database, study).leave()
    assert "your network" in knock(school, path).text
    assert knock(school, path, participant="p").json()["token"] == playing.token
    assert knock(coming_from(client, "192.0.2.2"), path).is_success
    assert all(knock(school, link(database, study, Mode.SIMULATED)).is_success for _ in range(4))
    playing.play()
    assert [knock(school, path).is_success for _ in range(2)] == [True, False]
    pass_minutes(database, 61)
    assert all(knock(school, path).is_success for _ in range(3))


def test_on_loopback_only_those_who_have_not_started_count(database, client):
    database.settings.places_per_address = 2
    study, here = launch(database), coming_from(client, "127.0.0.1")
    for _ in range(3):
        arrive(here, database, study).play(stop_at=1)
    assert [knock(here, link(database, study)).is_success for _ in range(3)] == [1, 1, 0]


@on_both_engines
def test_bare_requests_from_one_address_cannot_keep_others_out(database, client, monkeypatch):
    monkeypatch.setattr("app.participation.addresses.FAIR_SHARE", 2)
    study, script = launch(database, participants=5), coming_from(client, "192.0.2.1")
    path = link(database, study)
    arrive(script, database, study).play(stop_at=1)
    assert [knock(script, path).is_success for _ in range(5)] == [1, 1, 1, 1, 0]
    others = [coming_from(client, f"198.51.100.{number}") for number in range(3)]
    assert [knock(each, path).is_success for each in others] == [1, 1, 0]


def test_addresses_of_one_network_count_as_one():
    assert network_of("2001:db8::1") == network_of("2001:db8::f:2") != network_of("2001:db8:1::1")
    assert network_of("::ffff:192.0.2.1") == network_of("192.0.2.1") != network_of("192.0.2.2")
    assert network_of("::1") == network_of("127.0.0.1") == LOOPBACK


@on_both_engines
def test_only_the_oldest_of_a_flood_of_unstarted_entries_are_deleted(database, client, monkeypatch):
    monkeypatch.setattr("app.participation.holding.UNSTARTED_KEPT", 1)
    study = launch(database, participants=1)
    started, withdrew = (arrive(client, database, study, Mode.PILOT) for _ in range(2))
    for each in (started, withdrew):
        each.play(stop_at=1)
    started.leave()
    withdraw(database, withdrew.schedule.assignment_id)
    reading = arrive(client, database, study, Mode.PILOT)
    flood = []
    for number in range(6):
        flood.append(each := arrive(client, database, study, participant=str(number)))
        each.play(stop_at=0)
        withdraw(database, each.schedule.assignment_id) if number % 2 else each.leave()
    delete_floods(database)
    with database.read() as connection:
        kept = set(connection.scalars(select(assignments.c.token)))
        assert "the 3 oldest" in " ".join(connection.scalars(select(audit_log.c.action)))
    assert kept == {each.token for each in (started, withdrew, reading, *flood[3:])}
