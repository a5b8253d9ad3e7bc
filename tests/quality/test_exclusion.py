from collections import Counter

import pytest

from app.design.exclusion import ExclusionRules
from app.quality.exclusion import broken_rules
from app.quality.tallying import tally_next
from app.records.tables.participation import responses
from app.studies.service import edit_study
from tests.support.databases import on_both_engines
from tests.support.procedures import answer, count_rows, log, page_of, reply
from tests.support.servers import wait_until
from tests.support.studies import arrive, design, knock, launch, link

pytestmark = pytest.mark.usefixtures("stimuli")


def read(client, person):
    return client.get(f"/api{page_of(person)}").json()


@on_both_engines
def test_the_server_applies_a_rule_by_itself_and_never_redoes_it(admin, database):
    study = launch(
        database,
        participants=1,
        trials=2,
        procedure={"attention_checks": 1},
        exclusion={"failed_attention_checks": 1},
    )
    person = arrive(admin, database, study)
    reply(admin, person)
    answer(admin, person, 0)
    check = admin.get(person.api).json()["screen"]["content"]
    wrong = next(option for option in check["options"] if option not in check["question"])
    assert reply(admin, person, {"chosen": wrong}).json()["status"] == "active"
    tally_next(database)
    assert not read(admin, person)["excluded"]
    code = person.play()["ending"]["hand_back"]["code"]

    reason = wait_until(lambda: read(admin, person)["exclusion_reason"])
    assert reason == "failed attention checks: 1 or more (had 1)"
    assert knock(admin, link(database, study)).is_success
    assert admin.get(person.api).json()["ending"]["hand_back"]["code"] == code

    admin.put(f"/api{page_of(person)}/exclusion", json={"excluded": False})
    log(admin, person, 1, "late")  # which has them counted again
    tally_next(database)
    after = read(admin, person)
    assert (after["excluded"], after["exclusion_reason"], after["pastes"]) == (False, None, 1)
    assert [decision["actor"] for decision in after["decisions"]] == [None, "admin"]
    assert count_rows(database, responses) == 2


def test_a_late_event_counts_and_each_person_has_the_rules_they_started_with(admin, database):
    study = launch(database)
    earlier = arrive(admin, database, study)
    edit_study(database, "study", design(exclusion={"pastes": 1}))
    later = arrive(admin, database, study)
    for person in (earlier, later):
        person.play()
        tally_next(database)
        log(admin, person, 2, "a")
    tally_next(database)
    assert [read(admin, person)["excluded"] for person in (earlier, later)] == [False, True]


def test_someone_who_comes_back_is_counted_again(admin, database):
    person = arrive(admin, database, launch(database))
    person.play(stop_at=1)
    person.leave()
    tally_next(database)
    assert read(admin, person)["answered"] == 1
    person.play(stop_at=2)
    assert read(admin, person)["answered"] == 2


def test_a_person_excludes_with_a_reason(admin, database):
    study = launch(database, participants=1)
    person = arrive(admin, database, study)
    person.play()
    form = f"{page_of(person)}/exclusion"
    refused = admin.post(form, data={"excluded": "true", "reason": "  "})
    assert (refused.status_code, read(admin, person)["excluded"]) == (422, False)
    for _ in range(2):
        shown = admin.post(form, data={"excluded": "true", "reason": "<b>Told us so</b>"}).text
    assert shown.count("Excluded by admin: &lt;b&gt;Told us so") == 1
    assert knock(admin, link(database, study)).is_success
    assert (
        "Included again by admin" in admin.post(form, data={"excluded": "false", "reason": ""}).text
    )


@pytest.mark.parametrize(
    ("rules", "counts", "broken"),
    [
        ({}, {"fast": 10, "pastes": 99}, []),
        ({"fast_percent": 30}, {"fast": 2}, []),
        ({"fast_percent": 30}, {"fast": 3}, ["very fast answers: 30% or more (had 3 of 10)"]),
        ({"focus_losses": 3, "empty_percent": 1}, {"focus_losses": 2}, []),
        ({"focus_losses": 3}, {"focus_losses": 3}, ["focus losses: 3 or more (had 3)"]),
    ],
)
def test_a_rule_starts_at_its_limit(rules, counts, broken):
    assert broken_rules(ExclusionRules(**rules), Counter(answered=10, **counts)) == broken
