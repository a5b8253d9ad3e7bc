def test_a_script_is_sent_once_and_then_confirmed(client):
    first = client.get("/static/play/play.js")
    assert first.headers["content-type"].startswith("text/javascript")
    assert first.headers["cache-control"] == "no-cache"
    for tag, status in ((f"W/{first.headers['etag']}", 304), ('"0"', 200)):
        again = client.get("/static/play/play.js", headers={"if-none-match": tag})
        assert again.status_code == status


def test_nothing_but_the_folders_files_is_served(client):
    for path in ("missing.js", "play", "%2e%2e/pyproject.toml"):
        assert client.get(f"/static/{path}").status_code == 404
