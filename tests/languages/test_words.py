"""The shipped languages, a lab's own, and the code that must take all its words from them."""

import re
import tomllib

import pytest
from typer.testing import CliRunner

from app.cli.main import build_cli
from app.design.language import Language
from app.design.study import parse_design, parse_study_file, toml_of
from app.languages import words
from app.languages.words import PLURAL_FORM, SHIPPED, shipped
from app.records.studies import find_study
from app.resources import resource_folder
from app.studies.service import set_state
from flaplab.answers import shipped_names
from flaplab.errors import InputError
from tests.support.languages import ARABIC_LETTERS
from tests.support.studies import arrive, design, knock, launch, link

STATIC = resource_folder("static")
SCRIPTS = [
    *STATIC.glob("play/**/*.js"),
    *STATIC.glob("tasks/*.js"),
    *(STATIC / name for name in ("box_editor.js", "results/lifted.js", "results/panel.js")),
]
STUDY = 'name = "s"\ntask = "flap"\nstimuli = "coco"\nparticipants = 2\ntrials = 2\n'


@pytest.mark.parametrize("lang", sorted(set(SHIPPED) - {"en"}))
def test_a_shipped_language_is_whole_and_says_that_a_model_translated_it(lang):
    # Under a code that is not shipped, every text is checked as a lab's would be.
    Language(lang="xx", words=shipped(lang)).check()
    assert [key for key, text in shipped(lang).items() if text == shipped("en").get(key)] == []
    labels = shipped(lang, "categories")
    assert labels.keys() == shipped_names().keys()
    assert len(set(labels.values())) == len(labels)
    assert "Model-translated" in words.shipped_file(lang)


def test_participants_scripts_have_no_words_of_their_own():
    not_shown = r"Arrow\w+|Enter|Escape|Delete|Backspace|Content-\w+|X-\w+|circle\(.*"
    for script in SCRIPTS:
        code = re.sub(r"/\*.*?\*/|(^|\s)// [^\n]*", "", script.read_text("utf-8"), flags=re.S)
        code = re.sub(r"className[:=] ?[\"`].*?[\"`]|\$\{.*?\}", "", code)
        for _, text in re.findall(r"([\"`])(.*?)\1", code):
            is_prose = re.search(r"^\W*[A-Z][a-z]|[a-z]+ [a-z]+ [a-z]+", text)
            assert not is_prose or re.fullmatch(not_shown, text), f"{script.name}: {text}"


def test_every_key_in_the_code_has_a_text_and_every_text_is_used():
    files = [
        *SCRIPTS,
        *STATIC.parent.glob("app/**/*.py"),
        STATIC.parent / "templates/play/page.html",
    ]
    code = "\n".join(file.read_text("utf-8") for file in files)
    asked = re.findall(r"\b(?:say|phrase)\([\"'](\w+)[\"'][,)]", code)
    assert set(asked) - shipped("en").keys() == set()
    composed = r"(mode|device|attention|how|cause)_\w+|\w+_(text|instructions|typed|ask)"
    named = set(re.findall(r"[\"'](\w+)[\"']", code))
    unused = [key for key in shipped("en") if PLURAL_FORM.sub("", key) not in named]
    assert [key for key in unused if not re.fullmatch(composed, key)] == []


@pytest.mark.parametrize(
    ("language", "fault"),
    [
        ("fr", "language.lang: Flaplab ships de, en, es, zh"),
        ({"lang": "fr", "words": {"next": "Suivant"}}, "would read English for continue, start"),
        ({"words": {"nxet": "On"}}, "language.words.nxet: there is no such text. Did you mean"),
        ({"words": {"count_of": "{number}"}}, "count_of: must contain {total}"),
        ({"words": {"next": "{name}"}}, "next: nothing fills in {name}"),
        ({"words": {"attention_day_options": "a, b"}}, "five different options"),
    ],
)
def test_a_faulty_language_is_refused(database, stimuli, language, fault):
    with pytest.raises(InputError, match=re.escape(fault)):
        launch(database, language=language)


@pytest.mark.parametrize(
    ("task", "sentence"),
    [
        ("flap", "used up, **type what you think is hidden**: one thing, in a word or two.\n"),
        ("naming", "\n**Type what that object is**, as you would name it to a friend: one thing"),
        ("timed", "goes. **Type what you think was hidden**: one thing, in a word or two.\n"),
    ],
)
def test_an_upgrade_does_not_reword_a_running_study(task, sentence):
    assert sentence in design(task=task).instructions


def test_a_study_file_names_a_language_file_beside_it(database, stimuli, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(build_cli(), ["study", *arguments], catch_exceptions=False)

    printed = run("words", "es").stdout.replace('"Siguiente"', '"Adelante"')
    (tmp_path / "mine.toml").write_text(printed, encoding="utf-8-sig")
    (tmp_path / "study.toml").write_text(STUDY + 'language = "mine.toml"')
    assert run("create", str(tmp_path / "study.toml")).exit_code == 0
    (tmp_path / "mine.toml").unlink()
    language = tomllib.loads(run("show", "s", "--toml").stdout)["language"]
    assert (language["lang"], language["words"]) == ("es", {"next": "Adelante"})
    assert parse_study_file((STUDY + printed).encode()).say("next") == "Adelante"
    with pytest.raises(InputError, match=r"mine\.toml cannot be read"):
        parse_study_file((tmp_path / "study.toml").read_bytes(), tmp_path)


def test_a_file_from_the_web_reads_no_file_of_the_server(tmp_path):
    (own := tmp_path / "mine.toml").write_text(words.shipped_file("de"), encoding="utf-8")
    with pytest.raises(InputError, match="language: paste the text"):
        parse_study_file((STUDY + toml_of({"language": str(own)})).encode())


def test_a_release_that_rewords_a_text_leaves_stored_studies_alone(database, stimuli, monkeypatch):
    launch(database, language="de")
    monkeypatch.setitem(shipped("de"), "next", "Vorwärts")
    monkeypatch.setitem(shipped("de", "categories"), "dog", "Köter")
    monkeypatch.setitem(shipped("en"), "added_later", "New")
    with database.read() as connection:
        stored = find_study(connection, "study").design
    assert (stored.say("next"), stored.label("dog")) == ("Weiter", "Hund")
    assert stored.say("added_later") == "New"
    assert parse_design(stored.as_dict()).say("next") == "Weiter"
    assert design(language="de").say("next") == "Vorwärts"


def test_the_direction_follows_the_code_unless_it_is_given():
    given = [{"lang": "he"}, {"lang": "de-AT"}, {"lang": "ku", "right_to_left": True}]
    assert [Language(**each).direction for each in given] == ["rtl", "ltr", "rtl"]


def test_a_text_cannot_end_the_pages_script(client, database, stimuli):
    study = launch(database, language={"words": {"withdraw": "</script><b>"}})
    assert "</script><b>" not in client.get(f"/play/{arrive(client, database, study).token}").text


def test_a_stimulus_page_has_the_words_that_its_replay_needs(admin, database, stimuli):
    person = arrive(admin, database, launch(database))
    person.play()
    stimulus, trial = person.schedule.trials[0].stimulus.id, person.schedule.trial_ids[0]
    page = admin.get(f"/studies/study/analysis/stimuli/{stimulus}?trial={trial}").text
    assert "results/trial.js" in page
    assert 'id="words"' in page


def test_a_refusal_names_its_text_for_the_page(client, database, stimuli):
    study = launch(database, language=ARABIC_LETTERS)
    set_state(database, study.name, "paused")
    assert knock(client, link(database, study)).json()["phrase"] == {"key": "paused", "values": {}}
