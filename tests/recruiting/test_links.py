"""Plain and single-use links, Connect and MTurk."""

import csv
import io
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from app.cli.main import build_cli
from app.participation.leaving import erase
from app.records.tables.participation import Status, assignments
from app.recruiting.recruiters.mturk import NAMESPACE, PREVIEW, question_xml
from tests.support.prolific_lab import Lab
from tests.support.studies import knock, link

pytestmark = pytest.mark.usefixtures("stimuli")

SITE = "http://127.0.0.1:1"  # named in links and forms, and never called
HIT = {"workerId": "A1WORKER", "assignmentId": "3ASSIGN", "hitId": "3HIT", "turkSubmitTo": SITE}


def read_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def back_of(person):
    return person.play()["ending"]["hand_back"]


def test_a_single_use_link_admits_one_person(admin, database):
    lab = Lab(admin, database, recruiter="single_use")
    other = Lab(admin, database, name="other", recruiter="single_use")
    lab.do("/links", count=2)
    lab.do("/links", count=1)
    links = read_csv(admin.get(f"{lab.api}/links.csv").content)
    keys = [row["link"].split("?invitation=")[1] for row in links]
    assert len(set(keys)) == 3

    person = lab.arrive(invitation=keys[1])
    person.play()
    assert lab.arrive(invitation=keys[1]).token == person.token
    for study, key in ((lab.study, ""), (lab.study, "0" * 24), (other.study, keys[0])):
        assert knock(admin, link(database, study), invitation=key).status_code == 422
    statuses = [row["status"] for row in read_csv(admin.get(f"{lab.api}/links.csv").content)]
    assert statuses == ["unused", "completed", "unused"]
    assert lab.post("/links", count=100_000).status_code == 422


def test_an_erased_persons_link_is_not_listed_as_unused(admin, database):
    lab = Lab(admin, database, recruiter="single_use")
    lab.do("/links", count=2)
    first, _ = read_csv(admin.get(f"{lab.api}/links.csv").content)
    person = lab.arrive(invitation=first["link"].split("=")[1])
    erase(database, person.schedule.assignment_id, actor="admin")
    statuses = [row["status"] for row in read_csv(admin.get(f"{lab.api}/links.csv").content)]
    assert statuses == ["withdrawn", "unused"]


def test_the_commands_write_links_and_payments(admin, database, tmp_path):
    lab, out = Lab(admin, database, recruiter="single_use", reward=2.5), tmp_path / "out.csv"

    def run(*arguments):
        result = CliRunner().invoke(build_cli(), ["recruiting", *arguments, "--out", str(out)])
        assert result.exit_code == 0, result.output
        return read_csv(out.read_bytes())

    first, _ = run("links", "study", "--add", "2")
    code = back_of(lab.arrive(invitation=first["link"].split("=")[1]))["code"]
    [row] = run("payments", "study")
    assert (row["external_id"], row["completion_code"], row["amount"]) == ("study/1", code, "2.5")


def test_a_typed_id_stays_text_in_the_payments(admin, database):
    lab = Lab(admin, database, reward=1)
    lab.arrive(participant="=1+1").play()
    [row] = read_csv(admin.get(f"{lab.api}/payments.csv").content)
    assert row["external_id"].endswith("=1+1")
    assert not row["external_id"].startswith("=")


def test_connect_gets_each_outcome_back_its_own_way(admin, database):
    lab = Lab(admin, database, recruiter="connect")
    redirect = "https://connect.cloudresearch.com/participant/project/0123456789/complete"
    assert admin.put(f"{lab.api}/connect", json={"completed": "javascript:go()"}).status_code == 422
    admin.put(f"{lab.api}/connect", json={"completed": f" {redirect}\n", "screened_out": "OUT42"})
    path = link(database, lab.study)
    assert knock(admin, path).status_code == 422

    person = lab.arrive(participantId="AB12", assignmentId="CD34")
    assert redirect not in admin.get(person.api).text
    assert knock(admin, path, participantId="AB12").status_code == 409
    assert back_of(person)["url"] == redirect
    for status, code in ((Status.SCREENED_OUT, "OUT42"), (Status.DECLINED, None)):
        lab.change(person, status=status)
        assert (back_of(person)["code"], back_of(person)["url"]) == (code, None)


@pytest.fixture
def requester(admin, database):
    database.settings.mturk_urls = SITE
    return Lab(admin, database, recruiter="mturk")


@pytest.mark.parametrize("site", [SITE, f"{SITE}/"])
def test_a_hit_is_submitted_to_the_site_that_it_came_from(requester, site):
    back = back_of(requester.arrive(**HIT | {"turkSubmitTo": site}))
    assert back["url"] == f"{SITE}/mturk/externalSubmit"
    assert back["form"] == {"assignmentId": "3ASSIGN", "code": back["code"]}


def test_a_preview_or_another_site_takes_no_place(requester):
    path = link(requester.database, requester.study)
    sites = (f"{SITE}0", f"{SITE}/x", f"{SITE}@127.0.0.1:2", "javascript:go()", "")
    for wrong in ({"assignmentId": PREVIEW}, *({"turkSubmitTo": site} for site in sites)):
        assert knock(requester.client, path, **HIT | wrong).status_code == 422
    assert "flap" in requester.client.get(f"{path}/instructions").json()["html"]
    assert not requester.rows(assignments)


def test_a_worker_id_alone_opens_nobodys_assignment(requester):
    person, path = requester.arrive(**HIT), link(requester.database, requester.study)
    assert knock(requester.client, path, **HIT | {"assignmentId": "3GUESS"}).status_code == 409
    assert requester.arrive(**HIT).token == person.token


def test_a_worker_who_accepts_again_submits_the_new_assignment(requester):
    person, path = requester.arrive(**HIT), link(requester.database, requester.study)

    def accept(secret, **ids):
        return knock(requester.client, path, secret, **HIT | ids).status_code

    assert accept(person.secret, assignmentId="3SECOND", hitId="3OTHER") == 200
    assert back_of(person)["form"]["assignmentId"] == "3SECOND"
    assert accept(person.secret, assignmentId="3THIRD", hitId="3OTHER") == 200
    assert accept(None, assignmentId="3STRANGER", hitId="3OTHER") == 409
    assert accept(person.secret, assignmentId="3TWICE", hitId="3ANOTHER") == 409
    assert back_of(person)["form"]["assignmentId"] == "3THIRD"


def test_the_question_is_valid_xml():
    question = ElementTree.fromstring(question_xml(f"{SITE}/s/1?a=1&b=2"))
    assert question.tag == f"{{{NAMESPACE}}}ExternalQuestion"
    assert [child.text for child in question] == [f"{SITE}/s/1?a=1&b=2", "800"]
