import httpx
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from app.records.tables.accounts import audit_log, users
from tests.support.studies import launch, session_cookie


@pytest.fixture
def visit(database, stimuli, server, open_page):
    """Opens pages as the admin of a lab in which ada and bo run the study `kitchens`."""
    study, cookies = launch(database, name="kitchens"), session_cookie(database)
    for name in ("ada", "bo"):
        session_cookie(database, "experimenter", name=name, studies=[study])
    return lambda path: open_page(server + path, cookies=cookies)


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=name, exact=True))


def save(page, **roles):
    for name, role in roles.items():
        page.get_by_label(f"Role of {name}").select_option(label=role)
    with page.expect_navigation():
        page.get_by_role("button", name="Save").first.click()


def staff(database):
    with database.read() as connection:
        return {each.name: (each.role, each.disabled) for each in connection.execute(select(users))}


def test_a_save_takes_every_changed_row_and_undoes_nobody_elses(database, visit):
    stale, fresh = visit("/users"), visit("/users")
    row(fresh, "ada").get_by_label("Disabled").check()
    save(fresh)
    save(stale, ada="analyst", bo="admin")
    assert staff(database) == {
        "admin": ("admin", False),
        "ada": ("analyst", True),
        "bo": ("admin", False),
    }


def test_a_refused_save_keeps_what_was_chosen(database, visit):
    page, before = visit("/users"), staff(database)
    save(page, admin="analyst", ada="analyst")
    expect(page.get_by_role("alert")).to_contain_text("only admin")
    assert staff(database) == before
    save(page, bo="admin")
    assert [staff(database)[name][0] for name in ("admin", "ada")] == ["analyst", "analyst"]


def test_members_shows_what_each_can_do_and_saves_only_what_changed(visit):
    def shown(page):
        return [page.get_by_label(f"Role of {name}").input_value() for name in ("ada", "bo")]

    save(visit("/users"), ada="analyst")
    stale, fresh = visit("/studies/kitchens/members"), visit("/studies/kitchens/members")
    assert shown(fresh) == ["analyst", "experimenter"]
    save(fresh, ada="no access", bo="no access")
    assert shown(fresh) == ["none", "none"]
    save(stale, bo="analyst")
    assert shown(stale) == ["none", "analyst"]


def test_a_reload_makes_no_second_link_or_token(database, visit):
    page = visit("/users")
    row(page, "ada").get_by_text("Reset").click()
    row(page, "ada").get_by_role("button", name="Make a new link").click()
    link = page.locator("#welcome").inner_text()
    page.reload()
    assert httpx.get(link).status_code == 303
    assert link not in page.content()

    page = visit("/account")
    page.get_by_label("Purpose").fill("notebook")
    page.get_by_role("button", name="Make a token").click()
    token = page.locator("#token").inner_text()
    page.reload()
    assert token not in page.content()
    with database.read() as connection:
        done = connection.scalars(select(audit_log.c.action)).all()
    assert [sum(word in action for action in done) for word in ("Reset", "token")] == [1, 1]
