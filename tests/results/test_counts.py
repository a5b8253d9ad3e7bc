"""Finishers are counted by the places that they fill."""

from datetime import timedelta

from app.database.schema import now
from tests.support.databases import on_both_engines
from tests.support.results import change_assignment
from tests.support.studies import arrive, launch


@on_both_engines
def test_a_surplus_finisher_does_not_count_towards_the_target(database, admin, stimuli):
    study = launch(database, participants=2)
    late = arrive(admin, database, study)
    change_assignment(database, late, expires_at=now() - timedelta(minutes=1))
    arrive(admin, database, study).play()
    late.play()

    assert admin.get("/api/studies").json()[0]["finished"] == 1
    progress = admin.get("/api/studies/study/progress").json()
    assert (progress["completed"], progress["surplus"], progress["left"]) == (1, 1, 0)
    assert "and 1 surplus" in admin.get("/api/studies/study/report.html").text
