import pytest
from fastapi.testclient import TestClient

from app.web import rates
from app.web.errors import ThrottledError
from app.web.protection import MAX_BODY_BYTES
from tests.support.studies import knock, launch, link, session_cookie


def test_a_burst_is_allowed_and_then_a_steady_rate(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(rates.time, "monotonic", lambda: clock[0])
    limit = rates.RateLimit(burst=4, per_second=2)
    for _ in range(4):
        limit.check("a")
    with pytest.raises(ThrottledError):
        limit.check("a")
    limit.check("b")
    clock[0] = 0.5
    limit.check("a")
    with pytest.raises(ThrottledError):
        limit.check("a")


def test_a_class_behind_one_address_gets_in_and_a_flood_does_not(database, stimuli, client):
    path = link(database, launch(database, participants=200, trials=1))
    assert {knock(client, path).status_code for _ in range(150)} == {200}
    client.app.state.runtime.entry_rate = rates.RateLimit(burst=1, per_second=0.001)
    assert [knock(client, path).status_code for _ in range(2)] == [200, 429]


def test_a_large_body_is_refused_whether_or_not_its_size_is_declared(admin):
    headers = {"content-type": "application/json"}
    body = b" " * (MAX_BODY_BYTES + 1)
    for content in (body, iter([body])):
        assert admin.patch("/api/names", content=content, headers=headers).status_code == 413


@pytest.mark.parametrize(
    ("role", "method", "path", "status"),
    [
        (None, "POST", "/api/studies/study/fixations/upload", 401),
        ("analyst", "POST", "/api/studies/study/fixations/upload", 403),
        (None, "PUT", "/api/uploads/key/upload?path=a.jpg", 401),
    ],
)
def test_a_large_body_is_not_read_until_its_sender_may_upload(
    database, client, role, method, path, status
):
    read = []

    async def counting(scope, receive, send):
        async def counted():
            read.append(path)
            return await receive()

        await client.app(scope, counted, send)

    sender = TestClient(counting, cookies=session_cookie(database, role) if role else {})
    reply = sender.request(method, path, files={"report": b" " * (MAX_BODY_BYTES + 1)})
    assert (reply.status_code, read) == (status, [])


def test_an_experimenter_uploads_more_than_other_requests_may_hold(database, stimuli, admin):
    body = b" " * (MAX_BODY_BYTES + 1)
    key = admin.post("/api/uploads").json()["key"]
    assert admin.put(f"/api/uploads/{key}/upload?path=a.csv", content=body).status_code == 204
    launch(database)
    reply = admin.post("/api/studies/study/fixations/upload", files={"report": body})
    assert reply.status_code == 422


def test_staff_pages_cannot_be_framed_and_participants_pages_can(database, stimuli, admin):
    def policy(path):
        return admin.get(path).headers["content-security-policy"]

    assert "frame-ancestors 'none'" in policy("/")
    theirs = policy(link(database, launch(database)))
    assert "default-src 'self'" in theirs
    assert "frame-ancestors" not in theirs
