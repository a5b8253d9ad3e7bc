"""An edit takes only what was changed, and says everything that it does."""

import pytest

from app.records.studies import find_study, plan_stimulus_ids
from app.records.tables.studies import Mode, State
from app.stimuli.editing import correct_stimulus, set_dropped
from app.studies.service import create_study, edit_study, set_state
from flaplab.geometry import Box
from tests.support.results import install_oracle
from tests.support.studies import arrive, design, launch

pytestmark = pytest.mark.usefixtures("stimuli")

PRACTICE = {"practice": {"trials": 2}}


def used(database):
    """The ids of the real trials' stimuli, and of the practice's."""
    with database.read() as connection:
        version = find_study(connection, "study").version
        return plan_stimulus_ids(connection, version.plan_id), version.practice_ids


def drop(database, stimuli, ids, dropped=True):
    names = [each.name for each in stimuli if each.id in ids]
    set_dropped(database, set_name="coco", names=names, dropped=dropped)


def save(admin, query="", **fields):
    return admin.put(f"/api/studies/study/design?{query}", json=design(**fields).as_editable())


@pytest.mark.parametrize(
    "edit", [{"flap": {"clicks": [1, 2]}}, {"trials": 2}, {"viewing": {"radius": 9}}]
)
def test_a_new_plan_keeps_the_stimuli_and_the_practice(database, stimuli, edit):
    drop(database, stimuli, [stimuli[0].id])
    launch(database, **PRACTICE)
    main, practice = used(database)
    drop(database, stimuli, [main[0], practice[0]])
    drop(database, stimuli, [stimuli[0].id], dropped=False)
    edit_study(database, "study", design(**PRACTICE, **edit))
    assert used(database) == (main, practice)


def test_more_practice_sets_one_more_photograph_aside_and_less_gives_it_back(database, stimuli):
    study = launch(database, **PRACTICE)
    main, practice = used(database)
    drop(database, stimuli, main[:1])
    edit_study(database, "study", design(practice={"trials": 3}))
    fewer, more = used(database)
    assert (more[:2], sorted(fewer + more[2:])) == (practice, main)
    drop(database, stimuli, more[2:], dropped=False)
    back = edit_study(database, "study", design(**PRACTICE))
    assert back.version.plan_id == study.version.plan_id


def test_other_categories_take_in_the_photographs_that_now_qualify(database, stimuli):
    def asking(category):
        return {"task": "expectation", "expectation": {"categories": [category]}}

    launch(database, **asking(stimuli[0].category))
    edit_study(database, "study", design(**asking("unicorn")))
    assert used(database)[0] == [each.id for each in stimuli]


def test_taking_the_set_again_draws_no_new_practice(database, stimuli):
    launch(database, **PRACTICE)
    main, practice = used(database)
    drop(database, stimuli, main[:3])
    edit_study(database, "study", design(**PRACTICE), retake_set=True)
    assert used(database) == (main[3:], practice)


def test_a_dropped_practice_picture_is_noticed(admin, database, stimuli):
    launch(database, **PRACTICE)
    drop(database, stimuli, used(database)[1][:1])
    assert "1 dropped" in admin.get("/api/studies/study").json()["notes"][-1]


def test_rewording_keeps_a_models_weights_and_saving_again_takes_the_new_ones(database):
    install_oracle(database, weights_sha256="old")
    launch(database, models=["oracle"])
    install_oracle(database, weights_sha256="new")
    for weights in ("old", "new"):
        edited = edit_study(database, "study", design(models=["oracle"], title="Hi"))
        assert edited.version.pins["oracle"].weights == weights


def test_a_file_that_never_named_its_kernel_keeps_a_stored_studys_pixels(admin, database):
    launch(database, viewing={"blur_sigma": 32, "blur_kernel": 51})
    assert save(admin, viewing={"blur_sigma": 32}, participants=9).is_success
    assert admin.get("/api/studies/study").json()["design"]["viewing"]["blur_kernel"] == 51
    emptied_in_the_builder = save(admin, "based_on=2", viewing={"blur_sigma": 32})
    assert "viewing.blur_kernel from 51 to 201" in emptied_in_the_builder.json()["detail"]


def test_the_question_names_everything_that_changes(admin, database, stimuli):
    install_oracle(database, weights_sha256="old")
    launch(database, models=["oracle"], **PRACTICE)
    install_oracle(database, weights_sha256="new")
    main, practice = used(database)
    drop(database, stimuli, [main[0], practice[0]])
    edit = {"flap": {"clicks": [1, 2]}, "title": "Hi", "models": ["oracle"], **PRACTICE}
    outcome, changes = save(admin, "retake_set=true", **edit).json()["detail"].split("\n\n")
    assert "starts a new plan, because it changes flap.clicks" in outcome
    assert save(admin, "retake_set=true&new_plan=true", **edit).is_success
    name = {each.id: each.name for each in stimuli}
    before, after = (", ".join(map(name.get, ids)) for ids in (practice, used(database)[1]))
    assert changes.splitlines() == [
        "title from (empty) to Hi",
        "flap.clicks from [1, 2, 4, 8] to [1, 2]",
        "stimuli in use from 10 to 8 (2 dropped)",
        f"practice stimuli from {before} to {after}",
        "weights of oracle from old to new",
    ]
    assert len(admin.get("/api/studies/study/versions").json()[0]["changes"]) == 5


def test_going_back_says_that_the_count_carries_on(admin, database):
    arrive(admin, database, launch(database)).play()
    edit_study(database, "study", design(trials=2))
    question = save(admin).json()["detail"]
    assert "goes back to plan 1" in question
    assert "carries on from the 1 who finished" in question
    assert save(admin, "new_plan=true").json()["finished"] == 1


@pytest.mark.parametrize("mode", [Mode.PREVIEW, Mode.PILOT])
def test_a_draft_shows_the_flaps_that_launch_will_play(admin, database, stimuli, mode):
    draft = create_study(database, design(trials=10, **PRACTICE))
    for each in stimuli:
        correct_stimulus(database, set_name="coco", name=each.name, box=Box(1, 2, 30, 40))
    tried = arrive(admin, database, draft, mode).schedule
    live = set_state(database, "study", State.LIVE)
    assert {trial.stimulus.box for trial in tried.trials} == {Box(1, 2, 30, 40)}
    assert tried.version.id == live.version.id


def test_a_preview_does_not_make_an_open_builder_stale(admin, database, stimuli):
    draft = create_study(database, design())
    drop(database, stimuli, [stimuli[0].id])
    assert arrive(admin, database, draft, Mode.PREVIEW).schedule.version.number == 2
    assert save(admin, "based_on=1", title="Hi").is_success
