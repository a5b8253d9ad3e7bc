"""SONA's credit is granted by the server, until it succeeds."""

import logging
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from app.records.tables.participation import assignments
from app.records.tables.recruiting import payments, setups
from app.records.tables.studies import Mode
from app.recruiting import background
from app.recruiting.recruiters import sona as sona_recruiter
from app.server.application import create_app
from tests.support.databases import on_both_engines
from tests.support.prolific_lab import Lab
from tests.support.servers import wait_until
from tests.support.sona import CREDIT_TOKEN, PATH
from tests.support.studies import arrive, knock, link


@pytest.fixture
def course(admin, database, stimuli, sona):
    sona.signed_up |= {"48151", "62342"}
    return Lab(admin, database, recruiter="sona")


def paste(course, url):
    return course.client.put(f"{course.api}/sona", json={"url": url})


def next_round(course):
    course.let_pass(timedelta(hours=1))
    background.deliver_credits(course.database)
    return course.standings("credit")


@on_both_engines
def test_the_server_alone_grants_credit_to_finishers(course, sona, monkeypatch):
    paste(course, sona.completion_url)
    course.arrive(survey_code="62342").play(stop_at=0)
    arrive(course.client, course.database, course.study, Mode.PILOT, survey_code="62342").play()
    course.arrive(survey_code="48151").play()

    monkeypatch.setattr(background, "PAUSE_SECONDS", 0.05)
    with TestClient(create_app(course.database)), TestClient(create_app(course.database)):
        wait_until(lambda: course.standings("credit") == ["paid"])
    assert (sona.credited, sona.calls) == (["48151"], 1)


def test_credit_is_tried_again_until_it_succeeds(course, sona):
    course.arrive(survey_code="48151").play()
    assert next_round(course) == ["queued"]  # no URL has been pasted yet
    paste(course, sona.completion_url.replace(CREDIT_TOKEN, "wrong"))
    assert next_round(course) == ["queued"]
    assert "Invalid experiment_id or credit_token" in course.rows(payments)[0].note

    paste(course, sona.completion_url)
    sona.down = True
    assert next_round(course) == ["queued"]
    calls = sona.calls
    background.deliver_credits(course.database)
    assert sona.calls == calls, "it pauses between tries"

    sona.down, sona.loses_replies = False, True
    assert next_round(course) == ["queued"]
    sona.loses_replies = False
    assert next_round(course) == ["paid"]
    assert sona.credited == ["48151"]


def test_withdrawing_after_the_end_keeps_the_credit(course, sona):
    paste(course, sona.completion_url)
    finisher, quitter = (course.arrive(survey_code=code) for code in ("48151", "62342"))
    finisher.play()
    for person in (finisher, quitter):
        course.withdraw(person)
    assert next_round(course) == ["paid"]
    assert sona.credited == ["48151"]


def test_a_code_that_sona_refuses_holds_up_nobody_else(course, sona):
    paste(course, sona.completion_url)
    for code in ("999999", "48151"):
        course.arrive(survey_code=code).play()
    assert next_round(course) == ["failed", "paid"]
    assert not any("999999" in row.note for row in course.rows(payments))


def test_a_credit_refused_for_good_is_left_to_staff(course, sona):
    paste(course, sona.completion_url)
    for code in ("888888", "999999"):
        course.arrive(survey_code=code).play()
    assert next_round(course) == next_round(course) == ["failed", "failed"]
    assert sona.calls == 2
    assert '"refused">2<' in course.client.get("/studies/study/recruiting").text

    sona.signed_up.add("888888")
    paste(course, sona.completion_url)
    assert next_round(course) == ["paid", "failed"]
    course.buy("by_hand")
    assert next_round(course) == ["paid", "paid"]


def test_any_other_refusal_is_given_up_in_the_end(course, sona, monkeypatch):
    monkeypatch.setattr(sona_recruiter, "MOST_TRIES", 2)
    paste(course, sona.completion_url.replace(CREDIT_TOKEN, "wrong"))
    course.arrive(survey_code="48151").play()
    assert [next_round(course), next_round(course)] == [["queued"], ["failed"]]


def test_a_guessed_code_opens_nobodys_assignment(course):
    person, path = course.arrive(survey_code="48151"), link(course.database, course.study)
    assert knock(course.client, path, survey_code="48151").status_code == 409
    assert knock(course.client, path, person.secret, survey_code="48151").json() == {
        "token": person.token
    }
    for bad in ("%SURVEY_CODE%", "012", "7", "12345678"):
        assert knock(course.client, path, survey_code=bad).status_code == 422


def test_one_code_in_two_studies_is_two_people(course):
    other = Lab(course.client, course.database, name="other", recruiter="sona")
    for lab in (course, other):
        lab.arrive(survey_code="48151")
    assert len({row.person for row in course.rows(assignments)}) == 2


def test_the_token_goes_only_to_a_sona_site(course, sona):
    query = f"{PATH}?experiment_id=7&credit_token={CREDIT_TOKEN}"
    course.database.settings.sona_url = None
    for url in (
        sona.url + query,
        f"{sona.url}/school.sona-systems.com{query}",
        "http://[",
        "hello",
    ):
        reply = paste(course, url)
        assert reply.status_code == 422
        assert CREDIT_TOKEN not in reply.text
    course.database.settings.sona_url = sona.url
    assert "no credit_token" in paste(course, f"{sona.url}{PATH}?experiment_id=7").text
    assert not course.rows(setups)


def test_the_token_is_never_shown_or_logged(course, sona, caplog):
    caplog.set_level(logging.DEBUG)
    paste(course, sona.completion_url)
    person = course.arrive(survey_code="48151")
    person.play()
    sona.down = True
    next_round(course)

    paths = (person.api, course.api, f"{course.api}/payments.csv", "/studies/study/recruiting")
    shown = "".join(course.client.get(path).raise_for_status().text for path in paths)
    assert sona.calls == 1
    assert CREDIT_TOKEN not in shown + caplog.text
