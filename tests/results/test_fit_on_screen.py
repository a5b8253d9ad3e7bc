"""What people need first is in view without scrolling."""

from playwright.sync_api import expect

from app.studies.service import edit_study
from tests.support.photographs import import_test_set
from tests.support.results import answer_trials
from tests.support.studies import arrive, design, launch, session_cookie

LAPTOP = {"width": 1280, "height": 800}


def test_a_laptop_shows_the_live_chart_undo_and_a_new_plan(database, client, server, open_page):
    import_test_set(database, size=(480, 640))
    study = launch(database, flap={"clicks": [0]})
    answer_trials(client, arrive(client, database, study), ["unicorn", "wyvern"])
    page = open_page(
        f"{server}/studies/study/review", cookies=session_cookie(database), viewport=LAPTOP
    )
    expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
    expect(page.locator("#undo")).to_be_in_viewport(ratio=1)
    page.goto(f"{server}/studies/study")
    expect(page.locator("#comparison svg")).to_be_in_viewport(ratio=1)
    edit_study(database, study.name, design(flap={"clicks": [1]}))
    page.get_by_role("link", name="Watch plan 2").click()
    expect(page.locator("#answers")).to_have_text("0")
