import psutil

from app.records.tables.worker import workers
from app.worker import supervisor
from tests.support.databases import rows
from tests.support.servers import wait_until


def test_a_worker_that_dies_is_replaced_and_none_outlives_the_server(database, monkeypatch, caplog):
    def running():
        children = [each for each in psutil.Process().children() if each not in before]
        return [each for each in children if each.status() != psutil.STATUS_ZOMBIE]

    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0.1)
    before = psutil.Process().children()
    with supervisor.worker_beside():
        [first_row] = wait_until(lambda: rows(database, workers))
        [first] = running()
        first.kill()
        wait_until(lambda: {row.id for row in rows(database, workers)} - {first_row.id})
        [second] = running()
        assert second != first
    wait_until(lambda: not second.is_running())
    assert caplog.text.count("starting another") == 1
