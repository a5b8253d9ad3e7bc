"""Two people at one computer, in Chromium."""

import pytest
from playwright.sync_api import expect

from app.records.tables.participation import Status, assignments
from tests.support.accessibility import assert_accessible
from tests.support.browsers import button, play_flap_trial
from tests.support.databases import on_both_engines, rows
from tests.support.studies import arrive, launch, link

pytestmark = pytest.mark.usefixtures("stimuli")

NEW = "Start as a new participant"


@pytest.fixture
def address(database, server):
    return server + link(database, launch(database, trials=1, flap={"clicks": [1]}))


def take_part(page):
    button(page, "Start").click()
    play_flap_trial(page)
    return page.locator("#completion-code").inner_text()


def assert_nothing_of_the_first(page, heading):
    page.locator("h1").wait_for()
    assert heading in page.locator("h1").inner_text()
    assert page.locator("#completion-code").count() == 0
    assert not button(page, "Withdraw").is_visible()


def test_a_plain_link_shows_nothing_of_whoever_used_it_before(database, address, open_page):
    page = open_page(address)
    button(page, "Start").click()
    page.locator(".frame.clickable").wait_for()
    page.goto(address)
    assert_nothing_of_the_first(page, "has been started")
    button(page, "Continue").click()
    play_flap_trial(page)
    code, own_address = page.locator("#completion-code").inner_text(), page.url

    page.goto(address)
    assert_nothing_of_the_first(page, "already been used")
    assert_accessible(page)
    page.goto(own_address)
    expect(page.locator("#completion-code")).to_have_text(code)
    assert len(rows(database, assignments)) == 1


def test_a_demonstrations_link_can_be_played_again(database, address, open_page):
    page = open_page(address + "?again")
    first = take_part(page)
    page.get_by_role("link", name="Play again").click()
    assert take_part(page) != first
    expect(page.get_by_role("link", name="Play again")).to_be_visible()
    assert [row.status for row in rows(database, assignments)] == [Status.COMPLETED] * 2

    page.goto(address)
    assert_nothing_of_the_first(page, "already been used")


def test_a_link_that_names_the_person_leads_straight_back(address, open_page):
    page = open_page(address + "?participant=p1")
    code = take_part(page)
    page.goto(address + "?participant=p1")
    expect(page.locator("#completion-code")).to_have_text(code)


def test_the_recruiting_tab_gives_the_link_for_shared_computers(database, admin):
    path = link(database, launch(database))
    assert f"{path}?lab<" in admin.get("/studies/study/recruiting").text


def test_a_labs_link_starts_one_person_after_another(database, address, open_page):
    page = open_page(address + "?lab")
    button(page, NEW).wait_for()
    assert rows(database, assignments) == []
    button(page, NEW).click()
    first_code, first_address = take_part(page), page.url
    page.reload()
    expect(page.locator("#completion-code")).to_have_text(first_code)
    button(page, "Finish and clear this page").click()
    button(page, NEW).wait_for()

    page.goto(first_address)  # from the browser's history
    assert_nothing_of_the_first(page, "sitting is over")
    page.go_back()
    button(page, NEW).click()
    assert take_part(page) != first_code
    button(page, "Withdraw").click()
    button(page, "Withdraw and delete").click()
    expect(page.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    statuses = [row.status for row in rows(database, assignments)]
    assert statuses == [Status.COMPLETED, Status.WITHDRAWN]


@on_both_engines
def test_a_visit_says_how_far_it_has_got(database, client):
    person = arrive(client, database, launch(database))
    visit = f"{person.api}/visit"
    assert client.get(visit).json() == {"named": False, "begun": False, "ended": False}
    person.play()
    assert client.get(visit).json() == {"named": False, "begun": True, "ended": True}
