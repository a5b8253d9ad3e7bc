import multiprocessing

from app.records.tables.worker import workers
from app.worker import supervisor
from tests.support.databases import rows
from tests.support.servers import wait_until


def test_a_worker_that_dies_is_replaced_and_none_outlives_the_server(database, monkeypatch, caplog):
    def running():
        return [each for each in multiprocessing.active_children() if each not in before]

    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0.1)
    before = multiprocessing.active_children()
    with supervisor.worker_beside():
        [first_row] = wait_until(lambda: rows(database, workers))
        [first] = running()
        first.kill()
        wait_until(lambda: {row.id for row in rows(database, workers)} - {first_row.id})
        [second] = running()
        assert second != first
    wait_until(lambda: not second.is_alive())
    assert caplog.text.count("starting another") == 1
