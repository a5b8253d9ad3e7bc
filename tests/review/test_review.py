import html

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from app.records.tables.studies import Mode
from app.trials.scoring.scorer import load_scorer
from tests.support.databases import on_both_engines
from tests.support.photographs import import_test_set
from tests.support.results import (
    answer_trials,
    change_assignment,
    exported,
    install_oracle,
    let_oracle_play,
)
from tests.support.studies import arrive, launch, session_cookie

REVIEW = "/api/studies/study/review"


@pytest.fixture
def cups(database):
    return import_test_set(database, photographs=2, categories=["cup"])


def give(client, database, study, answers, mode=Mode.LIVE):
    """Each answer is one more person's, to every target."""
    people = [arrive(client, database, study, mode) for _ in answers]
    for person, answer in zip(people, answers, strict=True):
        answer_trials(client, person, [answer] * study.design.trials)
    return people


def rule(client, stimulus, answer, verdict):
    ruling = {"stimulus": stimulus.id, "answer": answer, "verdict": verdict}
    client.post(REVIEW, json=ruling).raise_for_status()


def scores(database, study, stimuli, answer):
    with database.read() as connection:
        given = [(stimulus.id, answer) for stimulus in stimuli]
        found = load_scorer(connection, study.version.plan_id).scores(connection, given)
    return [found[each] for each in given]


def queued(client, **options):
    items = client.get(REVIEW, params=options).json()["items"]
    return [(item["stimulus"], item["answer"], item["count"]) for item in items]


@on_both_engines
def test_the_queue_groups_wrong_answers_by_frequency_and_is_blind(database, cups, admin):
    install_oracle(database)
    study = launch(database, trials=2, models=["oracle"], flap={"clicks": [1]})
    give(admin, database, study, ["Vessel", "the vessel!", "vessel", "urn", "Urn", "cups", "?"])
    give(admin, database, study, ["tree"], Mode.SIMULATED)
    let_oracle_play(database, study)
    expected = [("vessel", 3), ("urn", 2), ("zebra", 1)]
    assert queued(admin) == [(cup.id, *each) for each in expected for cup in cups]
    assert not {"observer", "condition", "assignment"} & set(admin.get(REVIEW).json()["items"][0])


@pytest.mark.parametrize(
    ("answer", "verdict", "before", "after"),
    [
        ("vessel", "target", [False, False], [True, False]),
        ("vessel", "category", [False, False], [True, True]),
        ("mug", "reject", [True, True], [False, True]),
    ],
)
def test_a_decision_rescores_and_can_be_undone(
    database, cups, admin, answer, verdict, before, after
):
    study = launch(database, trials=2)
    first = scores(database, study, cups, answer)
    rule(admin, cups[0], answer.upper(), verdict)
    second = scores(database, study, cups, answer)
    rule(admin, cups[0], answer, "undo")
    assert [[each.correct for each in stage] for stage in (first, second)] == [before, after]
    assert scores(database, study, cups, answer) == first


def test_a_decision_rescores_models_too_and_the_export_says_how(database, cups, admin, tmp_path):
    install_oracle(database)
    study = launch(database, trials=2, models=["oracle"], flap={"clicks": [1]})
    give(admin, database, study, ["zebras"])
    let_oracle_play(database, study)
    before = exported(database, tmp_path / "before")["trials"]
    assert not before.correct.any()
    rule(admin, cups[0], "zebra", "category")
    after = exported(database, tmp_path / "after")
    trials, names = after["trials"], after["names"]
    assert trials.observer.nunique() == 3
    assert trials.correct.all()
    assert set(trials.list_version).isdisjoint(before.list_version)
    assert set(trials.matched_name) == {"zebra"}
    assert set(names[names.source == "review"].list_version) == set(trials.list_version)


def test_a_second_admin_judges_blind_and_kappa_is_shown(database, cups, admin):
    study = launch(database, trials=2)
    words = ["vessel", "urn", "tree", "car"]
    give(admin, database, study, words)
    second = TestClient(admin.app, cookies=session_cookie(database, name="second"))
    for word, verdict in zip(words, ["target", "target", "reject", "reject"], strict=True):
        rule(admin, cups[0], word, verdict)
    assert queued(admin, second=True) == []
    offered = second.get(REVIEW, params={"second": True}).json()["items"]
    assert sorted(item["answer"] for item in offered) == sorted(words)
    assert not any(item["taken_as"] or "vessel" in item["accepted"] for item in offered)
    for word, verdict in zip(words, ["category", "reject", "reject", "reject"], strict=True):
        rule(second, cups[0], word, verdict)
    # Agreement 3/4 against 1/2 by chance.
    assert ">0.50<" in admin.get("/studies/study/review/decisions").text
    assert not scores(database, study, cups, "urn")[0].correct


@on_both_engines
def test_a_naming_study_gives_names_and_a_lone_word_goes_to_review(database, cups, admin):
    naming = launch(database, name="names", task="naming", trials=2)
    people = give(admin, database, naming, ["cup", "chalice", "Chalices", "banana", "cup"])
    give(admin, database, naming, ["tree"] * 3, Mode.SIMULATED)
    study = launch(database, trials=2, names_from="names")
    right = {
        word: scores(database, study, cups, word)[0].correct
        for word in ("chalice", "banana", "tree")
    }
    assert right == {"chalice": True, "banana": False, "tree": False}
    assert queued(admin) == [(cup.id, "banana", 1) for cup in cups]
    change_assignment(database, people[1], excluded=True)
    assert not scores(database, study, cups, "chalice")[0].correct


def test_a_second_admin_also_judges_a_naming_word_accepted_for_the_category(database, cups, admin):
    give(admin, database, launch(database, name="names", task="naming", trials=2), ["urn"])
    launch(database, trials=2, names_from="names")
    rule(admin, cups[0], "urn", "category")
    second = TestClient(admin.app, cookies=session_cookie(database, name="second"))
    [item] = second.get(REVIEW, params={"second": True}).json()["items"]
    assert item["answer"] == "urn"
    assert "urn" not in item["accepted"]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_lists_are_edited_exported_and_imported(database, cups, admin, format):
    study = launch(database, trials=2)
    admin.patch("/api/names", json={"Cup": ["chalice", "=1+1", " "]}).raise_for_status()
    assert [
        scores(database, study, cups, word)[0].correct for word in ("chalice", "mug", "cup")
    ] == [True, False, True]
    edited = admin.get("/api/names").json()
    file = admin.get("/api/names/file", params={"format": format}).content
    admin.patch("/api/names", json={"cup": []})
    assert "Changed: 1." in admin.post("/names", files={"file": (f"names.{format}", file)}).text
    assert admin.get("/api/names").json() == edited


def test_importing_the_exported_lists_leaves_a_decision_undoable(database, cups, admin):
    study = launch(database, trials=2)
    rule(admin, cups[0], "vessel", "category")
    file = admin.get("/api/names/file").content
    assert b"vessel" in file
    assert "Changed: 0." in admin.post("/names", files={"file": ("names.csv", file)}).text
    rule(admin, cups[0], "vessel", "undo")
    assert not scores(database, study, cups, "vessel")[0].correct


def listed(admin, category="cup"):
    return next(each for each in admin.get("/api/names").json() if each["category"] == category)


def test_an_untouched_export_changes_no_list(database, cups, admin):
    launch(database, trials=2)
    rule(admin, cups[0], "bowl / vase", "category")
    admin.patch("/api/names", json={"cup": ["mug, large", "tea/coffee"]}).raise_for_status()
    file = admin.get("/api/names/file").content
    assert "Changed: 0." in admin.post("/names", files={"file": ("names.csv", file)}).text
    assert listed(admin)["names"] == ["mug, large", "tea/coffee"]


def test_a_corrected_spelling_is_kept(database, cups, admin):
    launch(database, trials=2)
    rule(admin, cups[0], "tasse", "category")
    for names in (["canape"], ["canapé"], ["Canapé"], ["Canapé", "tasse", "cúp"]):
        admin.patch("/api/names", json={"cup": names}).raise_for_status()
        assert listed(admin)["names"] == names


def test_the_page_of_names(database, server, open_page):
    page = open_page(f"{server}/names", cookies=session_cookie(database))
    content = "category;name;Reviewer name\rtv;télé;Zoé\r".encode("mac-roman")
    for encoding, said in (("", "not text in Unicode"), ("mac-roman", "Not read: 'Reviewer name'")):
        file = {"name": "mac.csv", "mimeType": "text/csv", "buffer": content}
        page.set_input_files("[name=file]", file)
        page.get_by_label("Encoding").select_option(encoding)
        with page.expect_event("load"):
            page.get_by_role("button", name="Import").click()
        expect(page.locator(".notice:visible")).to_contain_text(said)
    form = page.locator("[data-category=tv]")
    expect(form.locator("textarea")).to_have_value("télé")
    form.locator("textarea").fill('télé;TÉLÉ, "box, big"')
    form.get_by_role("button", name="Save").click()
    expect(form.locator("textarea")).to_have_value('télé, "box, big"')


def test_a_misspelt_category_is_pointed_out_and_can_be_removed(admin):
    def lists():
        return {each["category"]: each for each in admin.get("/api/names").json()}

    file = b"category,name\ncoutch,divan\ncup,urn\n"
    said = html.unescape(admin.post("/names", files={"file": ("names.csv", file)}).text)
    assert "'coutch', so its list is unused. Did you mean 'couch'?" in said
    assert lists()["cup"]["edited"]
    admin.patch("/api/names", json={"coutch": [], "cup": lists()["cup"]["shipped"]})
    assert "coutch" not in lists()
    assert not lists()["cup"]["edited"]


def test_decisions_come_a_page_at_a_time(database, cups, admin, monkeypatch):
    monkeypatch.setattr("app.review.routes.DECISIONS_A_PAGE", 1)
    launch(database, trials=2)
    for word in ("urn", "vessel"):
        rule(admin, cups[0], word, "reject")
    second = admin.get("/studies/study/review/decisions?page=2").text
    assert (">urn<" in second, ">vessel<" in second) == (True, False)


def test_a_bad_list_names_its_fault(admin):
    reply = admin.post("/names", files={"file": ("names.csv", b"colour,size\nred,3\n")})
    assert reply.status_code == 422
    assert "names.csv" in reply.text
