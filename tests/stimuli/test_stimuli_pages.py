import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from app.records.stimuli import stimuli_of_set
from tests.support.photographs import textured, write_coco_set
from tests.support.studies import session_cookie


def stored(database, name):
    with database.read() as connection:
        return stimuli_of_set(connection, name)


def test_a_folder_is_uploaded_looked_through_and_built_on(database, server, open_page, tmp_path):
    write_coco_set(tmp_path / "kitchens", 9)
    (tmp_path / "kitchens/images/scene-0009.jpg").write_text("broken", encoding="utf-8")
    page = open_page(f"{server}/stimuli", cookies=session_cookie(database, "experimenter"))
    page.set_input_files("#folder", tmp_path / "kitchens")
    expect(page.locator("#chosen")).to_contain_text("10 files")
    page.click("#go")
    expect(page.locator("#finished")).to_contain_text("Imported 8 stimuli")
    expect(page.locator("#finished")).to_contain_text("scene-0009.jpg")

    with page.expect_event("load"):
        page.get_by_role("link", name="Look through it").click()
    page.get_by_role("button", name="Preview 1").click()
    with page.expect_response("**/view?*click=*") as revealed:
        page.locator("#seen img").click()
    assert revealed.value.ok
    page.keyboard.press("ArrowRight")
    page.click("#preview-toggle")
    expect(page.locator("#kept")).to_have_text("7")
    assert "2" not in [stimulus.name for stimulus in stored(database, "kitchens")]
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Build a study on it").click()
    expect(page.get_by_label("Stimulus set").first).to_have_value("kitchens")


def test_an_upload_is_imported_again_with_its_encoding(database, server, open_page, tmp_path):
    textured(1, (40, 30)).save(tmp_path / "a.jpg")
    table = tmp_path / "boxes.csv"
    table.write_text("image,label,x,y,w,h\na.jpg,şişe,1,2,3,4", encoding="cp1254")
    page = open_page(f"{server}/stimuli", cookies=session_cookie(database))
    page.set_input_files("#files", [tmp_path / "a.jpg", table])
    page.get_by_role("textbox", name="Name").fill("own")
    page.click("#go")
    expect(page.locator("#problem")).to_contain_text("name the encoding", timeout=60_000)
    page.get_by_label("Encoding").select_option("windows-1254")
    page.click("#go")
    expect(page.locator("#finished")).to_contain_text("Imported 1 stimulus", timeout=60_000)
    assert stored(database, "own")[0].category == "şişe"


def test_boxes_are_drawn_corrected_and_deleted(database, server, open_page, tmp_path):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    textured(1, (400, 300)).save(tmp_path / "phone.jpg", exif=turned)  # 300 by 400, upright
    page = open_page(f"{server}/stimuli", cookies=session_cookie(database), has_touch=True)
    page.get_by_label("My own photographs").check()
    page.get_by_role("textbox", name="Name").fill("own")
    with page.expect_event("load"):
        page.click("#go")
    page.set_input_files("#files", tmp_path / "phone.jpg")
    page.locator(".box-editor").wait_for()
    touch = page.context.new_cdp_session(page)

    def at(x, y):
        shown = page.locator(".box-editor").bounding_box()
        return {
            "x": shown["x"] + x * shown["width"] / 300,
            "y": shown["y"] + y * shown["height"] / 400,
        }

    def drag(start, end):
        page.mouse.move(**at(*start))
        page.mouse.down()
        page.mouse.move(**at(*end), steps=3)
        page.mouse.up()

    drag((90, 80), (30, 20))
    page.keyboard.type("Cup")
    drag((50, 50), (60, 70))  # moves it
    drag((102, 102), (122, 112))  # by its corner

    for kind, points in [("Start", [at(200, 300)]), ("Move", [at(400, 350)]), ("End", [])]:
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.get_by_label("Label").nth(1).fill("dog")

    page.locator(".box-editor").focus()
    page.keyboard.press("Enter")
    page.keyboard.type("clock")
    for key in ("Enter", "ArrowLeft", "Shift+ArrowDown", "Alt+ArrowUp"):
        page.keyboard.press(key)
    page.click("#save")
    expect(page.locator("#added")).to_contain_text("Added 3 stimuli")
    assert {each.category: each.box for each in stored(database, "own")} == {
        "cup": pytest.approx((40, 40, 80, 70), abs=1),
        "dog": pytest.approx((200, 300, 100, 50), abs=1),
        "clock": (114, 159, 60, 86),
    }

    with page.expect_event("load"):
        page.get_by_role("link", name="Look through the set").click()
    page.get_by_role("button", name="Preview 3").click()
    page.click("#correct")
    page.keyboard.press("ArrowRight")
    page.get_by_label("Label").fill("watch")
    with page.expect_event("load"):
        page.keyboard.press("Enter")
    corrected = stored(database, "own")[2]
    assert (corrected.category, corrected.box) == ("watch", (120, 159, 60, 86))

    page.once("dialog", lambda question: question.accept())
    with page.expect_event("load"):
        page.click("#delete")
    expect(page.get_by_role("heading", name="New set")).to_be_visible()
    expect(page.locator("[data-set]")).to_have_count(0)
