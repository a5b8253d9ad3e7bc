"""Whole journeys in Chromium, against local mocks."""

from html import escape
from urllib.parse import urlencode

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect
from sqlalchemy import select

from app.records.tables.participation import assignments
from app.recruiting.recruiters.mturk import PREVIEW
from tests.support.servers import running
from tests.support.studies import launch, link, session_cookie

pytestmark = pytest.mark.usefixtures("stimuli")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def press_and_reload(page, name):
    with page.expect_event("load"):
        press(page, name)


def confirm(page, button, total):
    press(page, button)
    expect(page.locator("#total")).to_have_text(total)
    press_and_reload(page, "Confirm the total")


def play_one_click_study(page):
    press(page, "Start")
    page.locator(".frame.clickable").click()
    field = page.locator("input[name=answer]:enabled")
    field.fill("dog")
    field.press("Enter")


def test_a_study_is_built_launched_filled_and_paid_on_prolific(
    database, prolific, server, open_page
):
    prolific.workspaces["Teaching"] = ["Course"]
    staff = open_page(f"{server}/studies/new", cookies=session_cookie(database, "experimenter"))
    for label, value in (("Name", "kitchens"), ("Participants", "2"), ("Trials", "1")):
        staff.get_by_label(label, exact=True).first.fill(value)
    staff.get_by_label("Stimulus set", exact=True).first.select_option("coco")
    staff.get_by_label("Clicks", exact=True).fill("1")
    press_and_reload(staff, "Save as a draft")
    press_and_reload(staff, "Launch")

    staff.get_by_role("navigation", name="Study").get_by_role("link", name="Recruiting").click()
    staff.wait_for_url("**/recruiting")
    staff.get_by_label("Participants come from").select_option("prolific")
    staff.get_by_label("Reward for finishing").fill("1.50")
    staff.get_by_label("Bonus for finishing").clear()
    staff.get_by_label("Bonus for finishing").press_sequentially("0,30")
    press_and_reload(staff, "Save")
    staff.get_by_label("Project on Prolific").select_option(label="Teaching: Course")
    press_and_reload(staff, "Create the draft")
    assert prolific.study["project"] == "Course"
    press(staff, "Publish…")
    press(staff, "Cancel")
    assert prolific.study["status"] == "UNPUBLISHED"
    confirm(staff, "Publish…", "4.00")
    expect(staff.locator("#prolific-status")).to_have_text("active")

    people = [prolific.accept(), prolific.accept()]
    for submission in people:
        page = open_page(submission["url"], cookies={"submission": submission["id"]})
        play_one_click_study(page)
        page.get_by_role("link", name="Return to Prolific").click()
        expect(page.get_by_role("heading")).to_have_text("Submitted")

    press_and_reload(staff, "Sync now")
    expect(staff.locator("#owed")).to_have_text("3.60")
    confirm(staff, "Approve submissions…", "3.00")
    expect(staff.locator("#paid")).to_have_text("3.00")

    prolific.fail("pay", after=True)
    press(staff, "Pay bonuses…")
    expect(staff.locator("#total")).to_have_text("0.80")
    press(staff, "Confirm the total")
    expect(staff.get_by_role("alert")).to_contain_text("may or may not have been paid")
    press(staff, "Ask Prolific")
    expect(staff.get_by_role("alert")).to_contain_text("for 2 of 2")
    staff.once("dialog", lambda question: question.accept())
    press_and_reload(staff, "They were paid")

    expect(staff.locator("#paid")).to_have_text("3.60")
    assert [(each["status"], each["bonus_payments"]) for each in people] == [("APPROVED", [30])] * 2


def test_a_hit_is_previewed_played_and_submitted_in_another_sites_frame(
    database, server, open_page
):
    study = launch(database, trials=1, flap={"clicks": [1]}, recruiting={"recruiter": "mturk"})
    mturk, submitted = FastAPI(), []

    @mturk.get("/hit")
    def hit(request: Request):
        address = escape(f"{server}{link(database, study)}?{request.url.query}")
        return HTMLResponse(f'<iframe src="{address}" width="1100" height="750"></iframe>')

    @mturk.post("/mturk/externalSubmit")
    async def submit(request: Request):
        submitted.append(dict(await request.form()))
        return HTMLResponse("<h1>Submitted</h1>")

    def codes():
        with database.read() as connection:
            return connection.scalars(select(assignments.c.completion_code)).all()

    with running(mturk) as address:
        site = database.settings.mturk_urls = address.replace("127.0.0.1", "localhost")
        page = open_page(f"{site}/hit?hitId=3HIT&assignmentId={PREVIEW}")
        frame = page.frame_locator("iframe")
        expect(frame.locator(".sheet")).to_contain_text("Accept the HIT")
        expect(frame.locator(".sheet")).to_contain_text("flap")
        assert not codes()

        ids = {"hitId": "3HIT", "assignmentId": "3ASSIGN", "workerId": "A1", "turkSubmitTo": site}
        page.goto(f"{site}/hit?{urlencode(ids)}")
        play_one_click_study(frame)
        press(frame, "Submit the HIT")
        expect(frame.get_by_role("heading")).to_have_text("Submitted")
    assert submitted == [{"assignmentId": "3ASSIGN", "code": codes()[0]}]
