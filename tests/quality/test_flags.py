from itertools import pairwise

import pytest
from sqlalchemy import update

from app.database.schema import now
from app.quality import play_routes
from app.records.tables.participation import assignments
from app.records.tables.quality import events
from tests.support.databases import on_both_engines
from tests.support.photographs import import_test_set
from tests.support.procedures import answer, count_rows, log, page_of, reply
from tests.support.studies import arrive, launch

pytestmark = pytest.mark.usefixtures("stimuli")


@on_both_engines
def test_answers_are_flagged_and_practice_is_not(admin, database):
    person = arrive(admin, database, launch(database, trials=6, practice={"trials": 1}))
    reply(admin, person)
    log(admin, person, 0, "a")
    answer(admin, person, 0, "cup", rt_ms=1001)
    reply(admin, person)
    answer(admin, person, 1, "cup", rt_ms=1499)
    answer(admin, person, 2, " Cup!", rt_ms=1500)
    answer(admin, person, 3, "??")
    answer(admin, person, 4, "??", rt_ms=0)
    answer(admin, person, 5, "כלב", rt_ms=1100, resumed=True)
    dossier = admin.get(f"/api{page_of(person)}").json()
    before, after = (trial.stimulus.category for trial in person.schedule.trials[1:3])
    assert before != after
    flags = [trial["flags"] for trial in dossier["trials"]]
    assert flags == [[], ["fast"], ["repeated"], ["empty"], ["empty"], ["resumed"]]
    names = ("answered", "fast", "repeated", "empty", "pastes")
    assert [dossier[name] for name in names] == [5, 1, 1, 2, 0]


def test_the_same_word_for_the_same_kind_of_object_is_no_repeat(admin, database):
    # With this many cups, some must follow each other.
    import_test_set(database, "cups", categories=["cup", "cup", "dog"])
    person = arrive(admin, database, launch(database, stimuli="cups", trials=12))
    reply(admin, person)
    for position in range(12):
        answer(admin, person, position, "thing")
    kinds = [trial.stimulus.category for trial in person.schedule.trials]
    changes = sum(a != b for a, b in pairwise(kinds))
    assert admin.get(f"/api{page_of(person)}").json()["repeated"] == changes < 11


@on_both_engines
def test_events_are_stored_once_with_their_trial(admin, database):
    person = arrive(admin, database, launch(database))
    assert log(admin, person, 0, "early").status_code == 409
    person.play(stop_at=1)
    for _ in range(3):
        assert log(admin, person, 1, "a", "focus_loss", away_ms=1500).status_code == 204
        log(admin, person, 1, "b")
    assert log(admin, person, 1, "c", text="what was pasted").status_code == 422
    assert [log(admin, person, position, "d").status_code for position in (-1, 3)] == [404, 404]
    person.play()
    trials = admin.get(f"/api{page_of(person)}").json()["trials"]
    noticed = [(each["focus_losses"], each["away_ms"], each["pastes"]) for each in trials]
    assert noticed == [(0, 0, 0), (1, 1500, 1), (0, 0, 0)]


def test_the_log_is_bounded_and_closes_soon_after_the_end(client, database, monkeypatch):
    monkeypatch.setattr(play_routes, "MOST_EVENTS_OF_A_KIND", 3)
    person = arrive(client, database, launch(database))
    person.play()
    assert [log(client, person, 0, key).status_code for key in "abcd"] == [204, 204, 204, 409]
    assert log(client, person, 0, "e", "focus_loss").is_success
    with database.write() as connection:
        connection.execute(update(assignments).values(ended_at=now() - play_routes.GRACE))
    assert log(client, person, 0, "f", "focus_loss").status_code == 409
    assert count_rows(database, events) == 4
