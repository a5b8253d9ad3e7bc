"""Nobody is paid twice, or without a confirmed total, or left unpaid."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from app.database.schema import now
from app.maintenance.upgrading import open_database
from app.participation.leaving import erase
from app.records.tables.recruiting import payments, submissions
from app.records.tables.scoring import Verdict
from app.recruiting import background
from app.recruiting.clients import prolific as prolific_client
from app.recruiting.prolific import bonuses
from app.server.application import create_app
from app.trials.scoring.decisions import decide
from tests.support.databases import on_both_engines
from tests.support.prolific_lab import Lab
from tests.support.servers import wait_until
from tests.support.studies import DISPLAY

AN_HOUR = timedelta(hours=1)


def batch_in_doubt(lab):
    [unknown] = lab.overview()["unknown"]
    return unknown["batch"]


def answer_with(lab, name, answer_for):
    """A new participant plays their one trial. Returns its stimulus."""
    person = lab.arrive(participant=name)
    person.play(stop_at=0)
    trial, path = person.schedule.trials[0], f"{person.api}/trials/0"
    for index in range(trial.condition.id):
        click = {"x": 5 + 10 * index, "y": 5, "time_ms": index}
        lab.client.put(f"{path}/actions/{index}", json=click)
    response = {"answer": answer_for(trial.stimulus), "rt_ms": 900}
    lab.client.put(f"{path}/response", json=DISPLAY | response).raise_for_status()
    return trial.stimulus


def test_nothing_moves_before_the_right_total_is_confirmed(lab, prolific):
    first = lab.finisher()
    totals = {
        name: lab.do("/quotes", purchase=name)["total_cents"] for name in ("approvals", "bonuses")
    }
    assert totals == {"approvals": 150, "bonuses": 40}
    second = lab.finisher()
    background.deliver_approvals(lab.database)

    for name, stale in totals.items():
        assert "The total is now" in lab.post("/orders", purchase=name, total_cents=stale).text
    assert not prolific.approvals
    assert not prolific.calls["pay"]
    assert not lab.rows(payments)

    lab.do("/orders", purchase="approvals", total_cents=300)
    lab.do("/orders", purchase="bonuses", total_cents=80)
    for person in (first, second):
        assert person.submission["status"] == "APPROVED"
        assert person.submission["bonus_payments"] == [30]
    assert lab.overview()["paid"] == {"payments": 4, "cents": 360}


@on_both_engines
def test_ten_finishes_and_ten_orders_on_two_servers_pay_once(lab, prolific):
    person = lab.recruit()
    person.play(stop_at=0)
    trial, path = person.schedule.trials[0], f"{person.api}/trials/0"
    for index in range(trial.condition.id):
        click = {"x": 5 + 10 * index, "y": 5, "time_ms": index}
        lab.client.put(f"{path}/actions/{index}", json=click).raise_for_status()
    answer = DISPLAY | {"answer": "dog", "rt_ms": 900}
    other_database = open_database(lab.database.settings)

    with TestClient(create_app(other_database), cookies=lab.client.cookies) as other:

        def at_once(method, path, body):
            with ThreadPoolExecutor(10) as pool:
                send = lambda server: server.request(method, path, json=body)  # noqa: E731
                return sorted(
                    reply.status_code for reply in pool.map(send, [lab.client, other] * 5)
                )

        assert at_once("PUT", f"{path}/response", answer) == [200] * 10
        prolific.enter_code(person.submission, person.play()["ending"]["hand_back"]["code"])
        for purchase, total in (("approvals", 150), ("bonuses", 40)):
            order = {"purchase": purchase, "total_cents": total}
            assert at_once("POST", f"{lab.api}/orders", order) == [200] + [409] * 9
    other_database.close()

    assert prolific.approvals == {person.submission["id"]: 1}
    assert person.submission["bonus_payments"] == [30]


def test_an_approval_whose_reply_is_lost_is_not_sent_again(lab, prolific):
    lab.finisher()
    prolific.fail("approve", after=True)
    lab.buy("approvals")
    assert lab.standings("reward") == ["queued"]

    lab.let_pass(AN_HOUR)
    background.deliver_approvals(lab.database)
    assert lab.standings("reward") == ["paid"]
    assert prolific.calls["approve"] == 1


@on_both_engines
def test_an_approval_before_prolific_has_the_submission_is_tried_again_later(lab, prolific):
    person = lab.finisher(submits=False)
    lab.buy("approvals")
    prolific.enter_code(person.submission, person.code)
    prolific.fail("approve", 400)
    for expected in ("queued", "paid"):
        lab.let_pass(AN_HOUR)
        background.deliver_approvals(lab.database)
        assert lab.standings("reward") == [expected]
        assert person.submission["id"] not in lab.rows(payments)[0].note
    assert prolific.approvals == {person.submission["id"]: 1}


@pytest.mark.parametrize("fault", [{"status": 502}, {"status": 0, "seconds": 2}])
def test_a_bonus_whose_reply_is_lost_is_never_sent_again(lab, prolific, monkeypatch, fault):
    person = lab.finisher()
    pay = prolific_client.ProlificClient.pay_bonuses
    impatient = prolific_client.ProlificClient(lab.database.settings, seconds=1)
    monkeypatch.setattr(type(impatient), "pay_bonuses", lambda _, bulk: pay(impatient, bulk))
    prolific.fail("pay", after=True, **fault)
    assert "may or may not" in lab.buy("bonuses").json()["detail"]
    assert lab.standings("bonus") == ["unknown"]
    assert lab.post("/orders", purchase="bonuses", total_cents=40).status_code == 409
    assert "Were these bonuses paid?" in lab.client.get("/studies/study/recruiting").text

    batch = batch_in_doubt(lab)
    wait_until(lambda: person.submission["bonus_payments"])
    assert lab.do("/reconciliations", batch=batch) == {"checked": 1, "shown": 1}
    lab.let_pass(AN_HOUR)
    assert "Prolific shows this bonus" in lab.post("/resolutions", batch=batch, paid=False).text
    lab.do("/resolutions", batch=batch, paid=True)
    assert lab.standings("bonus") == ["paid"]
    assert person.submission["bonus_payments"] == [30]


@on_both_engines
def test_a_bonus_found_unpaid_is_owed_again_once_prolific_has_had_time(lab, prolific):
    person = lab.finisher()
    prolific.fail("pay", 504)
    lab.buy("bonuses")
    batch = batch_in_doubt(lab)
    assert "may still pay" in lab.post("/resolutions", batch=batch, paid=False).text

    lab.let_pass(AN_HOUR)
    lab.do("/resolutions", batch=batch, paid=False)
    assert person.submission["bonus_payments"] == []
    assert lab.buy("bonuses").is_success
    assert lab.post("/resolutions", batch=batch, paid=False).status_code == 404
    assert person.submission["bonus_payments"] == [30]


def test_a_server_that_dies_while_sending_leaves_the_batch_in_doubt(lab, prolific, monkeypatch):
    def die(*_):
        raise MemoryError

    lab.finisher()
    monkeypatch.setattr(prolific_client.ProlificClient, "pay_bonuses", die)
    with pytest.raises(MemoryError):
        lab.buy("bonuses")
    assert lab.standings("bonus") == ["sending"]

    lab.let_pass(AN_HOUR)
    background.deliver_approvals(lab.database)
    assert lab.standings("bonus") == ["unknown"]
    assert lab.post("/quotes", purchase="bonuses").status_code == 409


def test_a_refused_batch_stops_the_rest_and_stays_owed(lab, prolific, monkeypatch):
    monkeypatch.setattr(bonuses, "BONUSES_IN_A_BATCH", 2)
    people = [lab.finisher() for _ in range(5)]
    prolific.fail("pay", 0)
    prolific.fail("pay", 429)
    assert lab.buy("bonuses").status_code == 409
    assert lab.standings("bonus") == ["paid", "paid", "failed", "failed", "owed"]

    assert lab.buy("bonuses").json()["total_cents"] == 120
    assert [person.submission["bonus_payments"] for person in people] == [[30]] * 5


def test_bonuses_that_prolific_misreads_are_not_paid(lab, prolific, monkeypatch):
    lab.finisher()
    monkeypatch.setattr(prolific_client, "in_units", str)
    assert "nothing was paid" in lab.post("/orders", purchase="bonuses", total_cents=4000).text
    assert not prolific.calls["pay"]


def test_late_excluded_and_withdrawn_finishers_are_paid_and_dropouts_are_not(lab, prolific):
    late = lab.recruit()
    lab.change(late, expires_at=now())
    replacement, excluded, withdrawn = (lab.finisher() for _ in range(3))
    prolific.enter_code(late.submission, late.play()["ending"]["hand_back"]["code"])
    lab.change(excluded, excluded=True)
    lab.withdraw(withdrawn)
    dropout = lab.recruit()
    prolific.enter_code(dropout.submission, replacement.code)  # a code that was passed on

    assert lab.buy("approvals").json()["total_cents"] == 600
    lab.buy("bonuses")
    for person in (late, replacement, excluded, withdrawn):
        assert (person.submission["status"], person.submission["bonus_payments"]) == (
            "APPROVED",
            [30],
        )
    assert (dropout.submission["status"], dropout.submission["bonus_payments"]) == (
        "AWAITING REVIEW",
        [],
    )
    assert lab.overview()["prolific"]["strangers"] == 1

    lab.change(replacement, excluded=True)
    assert lab.standings("reward") == ["paid"] * 4


@pytest.mark.parametrize("prolific_approves", [False, True])
def test_a_finisher_who_timed_out_gets_the_reward_one_way_or_the_other(
    lab, prolific, prolific_approves
):
    person = lab.finisher(submits=False)
    person.submission["status"] = "TIMED-OUT"
    if prolific_approves:
        prolific.approvable.add("TIMED-OUT")
    lab.buy("approvals")
    lab.buy("bonuses")

    assert 150 * prolific.approvals.total() + sum(person.submission["bonus_payments"]) == 180
    assert lab.standings("reward") == ["paid"]


def test_approving_somebody_who_gave_up_their_place_is_quoted_as_new_spending(lab, prolific):
    lab.finisher()
    prolific.give_up(lab.finisher().submission)
    quote = lab.do("/quotes", purchase="approvals")
    assert quote["total_cents"] == 150 + 200
    assert "1.50 from the funds held at publishing, and 2.00 of new spending" in quote["summary"]


def test_a_waiting_approval_that_times_out_needs_confirming_again(lab, prolific):
    prolific.approvable.add("TIMED-OUT")
    person = lab.finisher(submits=False)
    assert lab.buy("approvals").json()["total_cents"] == 150
    prolific.give_up(person.submission, "TIMED-OUT")
    lab.let_pass(AN_HOUR)
    background.deliver_approvals(lab.database)
    assert not prolific.approvals

    assert lab.buy("approvals").json()["total_cents"] == 200
    assert person.submission["status"] == "APPROVED"


@on_both_engines
def test_a_shortfall_is_topped_up_once_and_not_taken_for_the_first_bonus(lab, prolific):
    person = lab.finisher()
    lab.buy("bonuses")
    lab.client.put(lab.api, json={"recruiter": "prolific", "reward": 1.5, "bonus": 0.6})
    assert lab.standings("bonus") == ["paid", "owed"]
    prolific.fail("pay", 504)
    lab.buy("bonuses")
    assert lab.overview()["in_doubt"] == {"payments": 1, "cents": 30}
    assert '"in-doubt">0.30<' in lab.client.get("/studies/study/recruiting").text

    batch = batch_in_doubt(lab)
    assert lab.do("/reconciliations", batch=batch) == {"checked": 1, "shown": 0}
    lab.let_pass(AN_HOUR)
    lab.do("/resolutions", batch=batch, paid=False)
    assert lab.buy("bonuses").is_success
    assert person.submission["bonus_payments"] == [30, 30]
    assert lab.post("/quotes", purchase="bonuses").status_code == 409


def test_no_top_up_is_sent_while_the_first_bonus_is_in_doubt(lab, prolific):
    lab.finisher()
    prolific.fail("pay", 504)
    lab.buy("bonuses")
    lab.client.put(lab.api, json={"recruiter": "prolific", "reward": 1.5, "bonus": 0.5})
    assert lab.standings("bonus") == ["unknown"]


@on_both_engines
def test_mistyped_pay_is_corrected_and_other_promises_stand(admin, database, stimuli):
    lab = Lab(admin, database, bonus=0.5)

    def bonuses_owed():
        return [row["cents"] for row in admin.get(f"{lab.api}/payments").json()]

    for bonus in (20, 0.2):
        lab.arrive().play()
        admin.put(lab.api, json={"bonus": bonus}).raise_for_status()
    assert bonuses_owed() == [50, 2000]
    _, mistyped = lab.overview()["higher_pay"]
    assert (mistyped["bonus"], mistyped["people"]) == (2000, 1)
    assert lab.post("/corrections", versions=[3]).status_code == 409

    lab.do("/corrections", versions=mistyped["versions"])
    assert bonuses_owed() == [50, 20]
    admin.put(lab.api, json={"bonus": 0.1})
    assert bonuses_owed() == [50, 20]


def test_what_was_decided_on_prolific_is_respected(lab, prolific):
    approved, rejected = lab.finisher(), lab.finisher()
    approved.submission["status"], rejected.submission["status"] = "APPROVED", "REJECTED"

    assert lab.post("/quotes", purchase="approvals").status_code == 409
    lab.buy("bonuses")
    assert (approved.submission["bonus_payments"], rejected.submission["bonus_payments"]) == (
        [30],
        [],
    )


@on_both_engines
def test_erasure_leaves_no_recruiter_id_and_the_ledger_stands(lab, prolific):
    person = lab.finisher()
    lab.buy("approvals")
    lab.buy("bonuses")
    erase(lab.database, person.schedule.assignment_id, actor="admin")
    lab.do("/prolific/sync")

    assert not lab.rows(submissions)
    kept = str(lab.rows(payments)) + lab.client.get(f"{lab.api}/payments.csv").text
    assert person.submission["id"] not in kept
    assert person.submission["participant"] not in kept

    lab.change(person, person="gone")  # even if they could start afresh
    lab.arrive(**person.submission["parameters"]).play()
    assert lab.post("/quotes", purchase="bonuses").status_code == 409
    assert person.submission["bonus_payments"] == [30]


def test_bonuses_follow_scores_and_never_fall_below_the_promise(admin, database, stimuli):
    lab = Lab(admin, database, reward=1, bonus_per_correct=0.07)
    answer_with(lab, "right", lambda stimulus: stimulus.category)
    missed = answer_with(lab, "wrong", lambda _: "zeppelin")
    admin.put(lab.api, json={"reward": 1.1})

    rows = admin.get(f"{lab.api}/payments").json()
    assert [(row["external_id"], row["kind"], row["cents"]) for row in rows] == [
        ("right", "reward", 110),
        ("right", "bonus", 7),
        ("wrong", "reward", 110),
    ]
    assert lab.do("/quotes", purchase="by_hand")["in_review"] == 1
    assert lab.buy("by_hand").json()["total_cents"] == 227

    with database.write() as connection:
        accepted = {"stimulus_id": missed.id, "answer": "zeppelin", "verdict": Verdict.TARGET}
        decide(connection, actor="admin", **accepted)
    assert lab.buy("by_hand").json()["total_cents"] == 7
    assert lab.post("/orders", purchase="by_hand", total_cents=7).status_code == 409


def test_an_answer_accepted_after_the_bonus_was_paid_is_owed_as_a_top_up(admin, database, stimuli):
    lab = Lab(admin, database, bonus=0.5, bonus_per_correct=0.07)
    stimulus = answer_with(lab, "late", lambda _: "zeppelin")
    lab.buy("by_hand")
    with database.write() as connection:
        decide(
            connection,
            actor="admin",
            stimulus_id=stimulus.id,
            answer="zeppelin",
            verdict=Verdict.TARGET,
        )
    rows = admin.get(f"{lab.api}/payments").json()
    assert [(row["standing"], row["cents"], row["instalment"]) for row in rows] == [
        ("paid", 50, 0),
        ("owed", 7, 1),
    ]


def test_one_person_is_recorded_as_paid_and_the_others_stay_owed(admin, database, stimuli):
    lab = Lab(admin, database, reward=1, bonus=0.5)
    first, second = lab.arrive(), lab.arrive()
    first.play(), second.play()
    one = {"participant": second.schedule.assignment_id}
    assert admin.get("/studies/study/recruiting").text.count("Record as paid: participant") == 2
    assert lab.post("/quotes", purchase="bonuses", **one).status_code == 422
    assert lab.buy("by_hand", **one).json()["total_cents"] == 150
    assert lab.standings("reward") == lab.standings("bonus") == ["owed", "paid"]
    assert lab.post("/quotes", purchase="by_hand", **one).status_code == 409
