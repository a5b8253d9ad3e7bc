from fastapi.testclient import TestClient

from app.records.tables.scoring import scores
from app.review import background
from app.server.application import create_app
from tests.review.test_review import give
from tests.support.databases import rows
from tests.support.photographs import import_test_set
from tests.support.servers import wait_until
from tests.support.studies import launch


def test_a_running_server_stores_new_answers_scores_unasked(database, monkeypatch):
    monkeypatch.setattr(background, "PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(background, "BUSY_SHARE", 100)
    import_test_set(database, photographs=1, categories=["cup"])
    with TestClient(create_app(database)) as client:
        give(client, database, launch(database, trials=1), ["mugs", "tree"])
        wait_until(lambda: len(rows(database, scores)) == 2)
    assert {row.rule for row in rows(database, scores)} == {"none", "plural"}
