"""A study keeps what its models' cards said when it was saved."""

from types import SimpleNamespace

import pytest

from app.records.plans import find_plan
from app.records.studies import Pin
from app.studies.changes import changes_between
from app.studies.service import edit_study
from app.trials.cards import cards_of
from flaplab.cards import find_card, retired_cards
from tests.support.results import exported, install_oracle, let_oracle_play
from tests.support.studies import design, launch


def test_a_retrained_model_does_not_change_what_a_study_leaves_out(database, stimuli, tmp_path):
    install_oracle(database, trained_on=stimuli[:1])
    study = launch(database, models=["oracle"])
    let_oracle_play(database, study)
    install_oracle(database, trained_on=stimuli[1:4], title="Other", weights_sha256="2")

    trials = exported(database, tmp_path)["trials"]
    assert set(trials["stimulus"][trials["trained_on"] == 1]) == {stimuli[0].name}
    with database.read() as connection:
        assert cards_of(database.settings, find_plan(connection, study))["oracle"].title == "Oracle"


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("clicknet", "ClickNet-Random"),
        ("hmm", "HMM-Random"),
        ("vgg", "VGG-Random"),
        ("vgg-attention", "VGG-Attention-Random"),
    ],
)
def test_a_study_that_kept_no_card_leaves_out_what_its_own_weights_learnt_from(
    database, name, title
):
    (retired,) = (card for card in retired_cards().values() if card.name == name)
    pin = Pin(f"{name}-random", retired.weights_sha256, plays_alone=True, replays=False)
    plan = SimpleNamespace(versions=[SimpleNamespace(pins={"old": pin})])
    card = cards_of(database.settings, plan)["old"]
    assert (card.title, card.trained_on) == (title, retired.trained_on)
    today = find_card(name, database.settings.models_folder)
    assert set(card.trained_on.coco_ids) - set(today.trained_on.coco_ids)


def test_unknown_training_pictures_are_exported_as_unknown(database, stimuli, tmp_path):
    install_oracle(database)
    let_oracle_play(database, launch(database, models=["oracle"]))
    assert exported(database, tmp_path)["trials"]["trained_on"].isna().all()


def test_saving_again_takes_a_changed_card_and_says_so(database, stimuli):
    install_oracle(database, trained_on=stimuli[:1])
    study = launch(database, models=["oracle"])
    assert edit_study(database, "study", design(models=["oracle"])).version == study.version
    install_oracle(database, trained_on=stimuli[:2])
    edited = edit_study(database, "study", design(models=["oracle"]))
    with database.read() as connection:
        [change] = changes_between(connection, study.version, edited.version)
    assert change.field == "card of oracle"


def test_saving_says_which_objects_a_model_cannot_name(database, admin, stimuli):
    install_oracle(database, categories=["puppy", "cups", "zebra"])  # a synonym and a plural
    launch(database, models=["oracle"])
    notes = " ".join(admin.get("/api/studies/study").json()["notes"])
    assert "Oracle cannot name 8 of the 12 objects (bicycle, " in notes
