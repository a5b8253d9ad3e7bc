"""Run by test_documented_task.py, once it has added the task of docs/new-task.md."""

from playwright.sync_api import expect

from tests.support.browsers import button, pause
from tests.support.results import exported
from tests.support.studies import launch, link


def test_the_confidence_of_an_answer_is_exported(database, stimuli, server, open_page, tmp_path):
    study = launch(database, task="confidence", trials=2)
    page = open_page(server + link(database, study))
    button(page, "Start").click()
    field = page.locator("input[name=answer]:enabled")
    field.fill("zebra")
    counter = page.locator("#counter").inner_text()
    field.press("Enter")
    page.get_by_role("slider", name="How sure are you?").press("End")
    pause(page)
    button(page, "Send").click()
    expect(page.locator("#counter")).not_to_have_text(counter)

    [row] = exported(database, tmp_path / "out")["trials"].to_dict("records")
    assert (row["answer"], row["confidence"]) == ("zebra", 1)
