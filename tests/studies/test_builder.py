import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.design.study import parse_study_file
from app.records.studies import find_study
from app.records.tables.studies import Mode
from app.studies.service import create_study, edit_study
from tests.support.studies import design, launch, link, session_cookie

pytestmark = pytest.mark.usefixtures("stimuli")


def stored(database, name):
    with database.read() as connection:
        return find_study(connection, name)


def after_loading(page, button):
    """Clicks a button that leads to a new page, and waits until that page's script has run."""
    with page.expect_event("load"):
        button.click()


def field(scope, label):
    return scope.get_by_label(label, exact=True).first


def test_a_study_is_built_launched_edited_and_cloned(database, server, open_page):
    launch(database, name="earlier")
    page = open_page(f"{server}/studies/new", cookies=session_cookie(database))
    field(page, "Name").fill("mine")
    field(page, "Stimulus set").select_option("coco")
    field(page, "Linked studies").select_option("earlier")
    field(page, "Trials").fill("99")
    field(page, "Clicks").fill("2, x")
    for task, width in [("expectation", "640"), ("flap", "400")]:
        field(page, "Task").select_option(task)
        expect(field(page, "Width")).to_have_value(width)
        expect(field(page, "Clicks")).to_be_visible(visible=task == "flap")
    page.get_by_role("heading", name="Procedure").click()
    field(page, "Consent").fill("I **agree** <script>")
    page.get_by_role("button", name="Preview").first.click()
    expect(page.locator(".rendered").first).to_have_text("I agree <script>")
    for question in ("Spare", "What is hidden?"):
        page.get_by_role("button", name="Add to comprehension").click()
        item = page.locator(".items > li").last
        field(item, "Question").fill(question)
        field(item, "Options").fill("One object, of any kind\nNothing\n")

    # Faults stand at their fields, and nothing typed is lost.
    field(page.locator(".items > li").first, "Answer").fill("Nothing")
    page.click("#save")
    expect(field(page, "Clicks")).to_have_accessible_description(re.compile("Item 2 must be a"))
    expect(field(item, "Answer")).to_have_accessible_description(re.compile("Is required"))
    expect(page.locator("[aria-invalid]")).to_have_count(2)
    field(page, "Clicks").fill("2 1")
    field(item, "Answer").fill("One object, of any kind")
    page.get_by_role("button", name="Remove", exact=True).first.click()
    page.click("#save")
    expect(field(page, "Trials")).to_have_accessible_description(re.compile("has only 12"))

    page.click("#as-toml")
    expect(page.locator("#toml")).to_have_value(re.compile("trials = 99"))
    page.fill("#toml", page.input_value("#toml").replace("trials = 99", "trials = 3"))
    page.click("#as-form")
    expect(field(page, "Trials")).to_have_value("3")
    after_loading(page, page.locator("#save"))
    after_loading(page, page.get_by_role("button", name="Launch"))
    expect(page.locator(".badge.live")).to_be_visible()
    made = stored(database, "mine").design
    assert (made.linked, [each.id for each in made.conditions], made.trials) == (
        ("earlier",),
        [1, 2],
        3,
    )
    assert [(each.question, each.options) for each in made.procedure.comprehension] == [
        ("What is hidden?", ("One object, of any kind", "Nothing"))
    ]

    field(page, "Trials").fill("4")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#state-problem")).to_contain_text("not saved")
    page.click("#save")
    expect(page.locator("#new-plan")).to_contain_text("because it changes trials")
    assert stored(database, "mine").version.number == 1
    after_loading(page, page.get_by_role("button", name="Start a new plan"))
    expect(page.locator(".changes").first).to_have_text("trials 3 → 4")

    field(page, "Trials").fill("3")
    page.click("#save")
    expect(page.locator("#new-plan li")).to_have_text(["trials from 4 to 3"])
    expect(page.get_by_role("button", name="Go back to plan 1")).to_be_visible()
    page.get_by_role("button", name="Keep editing").click()
    field(page, "Trials").fill("4")

    with page.expect_download() as download:
        page.click("#download")
    file = Path(download.value.path()).read_text(encoding="utf-8")
    assert parse_study_file(file.encode()) == stored(database, "mine").design
    page.set_input_files(
        "#file",
        {
            "name": "a.toml",
            "mimeType": "",
            "buffer": file.replace('title = ""', 'title = "Été"').encode("utf-16"),
        },
    )
    expect(field(page, "Title")).to_have_value("Été")
    after_loading(page, page.locator("#save"))
    expect(page.locator(".changes").first).to_have_text("title (empty) → Été")

    page.click("#start-clone")
    page.get_by_role("button", name="Clone", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("mine copy")

    page.wait_for_load_state()
    page.on("dialog", lambda question: question.accept())
    after_loading(page, page.locator("#delete"))
    expect(page.locator("tbody a")).to_have_text(["mine", "earlier"])
    page.goto(f"{server}/studies/earlier/design")
    page.click("#delete")
    expect(page.locator("#state-problem")).to_contain_text("design names it: mine")


def test_a_stored_kernel_gives_way_when_sigma_is_changed(database, server, open_page):
    create_study(database, design(viewing={"blur_sigma": 4, "blur_kernel": 51}))
    page = open_page(f"{server}/studies/study/design", cookies=session_cookie(database))
    page.get_by_role("heading", name="Viewing").click()
    expect(field(page, "Blur kernel")).to_have_value("51")
    field(page, "Blur sigma").fill("32")
    after_loading(page, page.locator("#save"))
    assert stored(database, "study").design.viewing.blur_kernel == 201


def test_the_design_tab_tells_analysts_no_link_and_nothing_of_recruiting(client, database):
    study = launch(database)
    edit_study(database, "study", design(title="</script>", recruiting={"reward": 7.77}))
    client.cookies.update(session_cookie(database, "analyst", studies=[study]))
    html = client.get("/studies/study/design").text
    assert "&lt;/script&gt;" in html
    assert '"</script>' not in html
    for hidden in ("7.77", 'id="save"', *(link(database, study, mode) for mode in Mode)):
        assert hidden not in html
    assert client.get("/studies/new").status_code == 403


def test_the_builder_offers_only_studies_that_the_editor_can_see(client, database):
    launch(database, name="hidden-away")
    own = launch(database, name="my-own")
    client.cookies.update(session_cookie(database, "experimenter", studies=[own]))
    html = client.get("/studies/new").text
    assert ("my-own" in html, "hidden-away" in html) == (True, False)
