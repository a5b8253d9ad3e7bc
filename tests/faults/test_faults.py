"""Real processes fail in the middle of a crowd."""

import json
import random
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
from sqlalchemy import func, select

from app.participation.schedules import ScheduleCache
from app.participation.simulation import SimulatedParticipant
from app.records.tables.participation import actions, assignments, responses, trials
from app.records.tables.worker import plays, replays, workers
from tests.support.databases import on_both_engines
from tests.support.models import install_tiny_model
from tests.support.servers import ServerProcess, start_command, wait_until
from tests.support.studies import launch, link

pytestmark = pytest.mark.usefixtures("stimuli")

PEOPLE, TRIALS = 8, 6


class Crowd:
    """Remembers each save that was acknowledged, and lets a test act while saves are in flight."""

    def __init__(self, database, study, urls):
        self.database = database
        self.acknowledged = {}
        self.failed = threading.Event()
        self._allowed = threading.Semaphore(0)
        self._people = []
        for number in range(PEOPLE):
            transport = Alternating(urls)
            hooks = {"request": [self._wait_for_turn], "response": [self._note]}
            client = httpx.Client(
                base_url=urls[0], timeout=60, transport=transport, event_hooks=hooks
            )
            person = SimulatedParticipant(client, ScheduleCache(database), random.Random(number))
            person.enter(link(database, study))
            self._people.append(person)

    def _wait_for_turn(self, request):
        if "/trials/" in request.url.path and request.method == "PUT":
            self._allowed.acquire()

    def _note(self, reply):
        request = reply.request
        if reply.is_server_error:
            self.failed.set()
        if reply.is_success and request.method == "PUT" and "/trials/" in request.url.path:
            self.acknowledged[request.url.path] = json.loads(request.content)

    @contextmanager
    def playing(self):
        """Enters with the crowd in full flow, though not yet able to finish."""
        with ThreadPoolExecutor(PEOPLE) as pool:
            endings = pool.map(lambda person: person.play()["status"], self._people)
            self._allowed.release(90)
            try:
                wait_until(lambda: len(self.acknowledged) >= 20)
                yield
            finally:
                self.let_go()
            assert list(endings) == ["completed"] * PEOPLE

    def let_go(self):
        self._allowed.release(10_000)

    def assert_each_save_is_stored_once(self):
        self.database.close()  # its connections may have been cut too
        own = (assignments.c.token, trials.c.position)
        with self.database.read() as connection:
            clicks = connection.execute(
                select(*own, actions.c.index, actions.c.x).select_from(
                    actions.join(trials).join(assignments)
                )
            )
            stored = [(f"/api/play/{t}/trials/{p}/actions/{i}", x) for t, p, i, x in clicks]
            answers = connection.execute(
                select(*own, responses.c.answer).select_from(
                    responses.join(trials).join(assignments)
                )
            )
            stored += [(f"/api/play/{t}/trials/{p}/response", text) for t, p, text in answers]
        sent = [
            (path, body.get("answer", body.get("x"))) for path, body in self.acknowledged.items()
        ]
        assert sorted(stored) == sorted(sent)
        assert len(stored) == PEOPLE * TRIALS * 3


class Alternating(httpx.HTTPTransport):
    """Sends each request to the next server, as a load balancer would."""

    def __init__(self, urls):
        super().__init__(verify=False)
        self._ports = [httpx.URL(url).port for url in urls]

    def handle_request(self, request):
        self._ports.append(self._ports.pop(0))
        request.url = request.url.copy_with(port=self._ports[0])
        return super().handle_request(request)


def small_study(database, **fields):
    return launch(database, participants=PEOPLE, trials=TRIALS, flap={"clicks": [2]}, **fields)


def count(database, table):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


@pytest.fixture
def start_worker():
    started = []

    def start():
        started.append(start_command("worker"))
        return started[-1]

    yield start
    for worker in started:
        worker.kill()
        worker.wait()


@on_both_engines
def test_the_server_is_killed(database, server_process):
    crowd = Crowd(database, small_study(database), [server_process.url])
    with crowd.playing():
        server_process.kill()
        server_process.start()
    crowd.assert_each_save_is_stored_once()


def limit_files(pid, size, *, user=None):
    """With a limit of nothing, each write of the process fails."""
    subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], user=user)


needs_prlimit = pytest.mark.skipif(not shutil.which("prlimit"), reason="prlimit is Linux's")


@needs_prlimit
def test_the_servers_disk_is_full(database, server_process):
    crowd = Crowd(database, small_study(database), [server_process.url])
    with crowd.playing():
        limit_files(server_process.process.pid, 0)
        crowd.let_go()
        assert crowd.failed.wait(60)
        limit_files(server_process.process.pid, "unlimited")
    crowd.assert_each_save_is_stored_once()


@needs_prlimit
@pytest.mark.parametrize("engine", ["postgres"])
def test_the_disk_of_postgres_is_full(database, postgres, server_process):
    """Postgres stops when it cannot write its log, and is started again once there is room."""
    pid = (postgres.folder / "data" / "postmaster.pid").read_text(encoding="utf-8").split()[0]
    parent = psutil.Process(int(pid))
    crowd = Crowd(database, small_study(database), [server_process.url])
    with crowd.playing():
        try:
            for process in [parent, *parent.children()]:
                limit_files(process.pid, 0, user=postgres.user)
            crowd.let_go()
            assert crowd.failed.wait(60)
        finally:
            with suppress(subprocess.CalledProcessError):  # it has stopped by itself
                postgres.kill()
            postgres.start()
    crowd.assert_each_save_is_stored_once()


@pytest.mark.parametrize("engine", ["postgres"])
def test_two_servers_and_two_workers_outlive_postgres_and_a_worker(
    database, postgres, server_process, start_worker, tmp_path, monkeypatch
):
    study = small_study(database, models=[install_tiny_model(database.settings.models_folder)])
    doomed = start_worker()
    wait_until(lambda: count(database, plays))
    monkeypatch.setenv("FLAPLAB_HOME", str(tmp_path / "elsewhere"))
    install_tiny_model(tmp_path / "elsewhere" / "models")
    start_worker()
    second = ServerProcess()
    second.start()
    try:
        wait_until(lambda: count(database, workers) == 2)  # none starts without its database
        crowd = Crowd(database, study, [server_process.url, second.url])
        with crowd.playing():
            wait_until(lambda: count(database, replays))
            postgres.kill()
            try:
                crowd.let_go()
                assert crowd.failed.wait(60)
            finally:
                postgres.start()
            doomed.kill()
    finally:
        second.kill()
    crowd.assert_each_save_is_stored_once()
    wait_until(lambda: (count(database, plays), count(database, replays)) == (12, PEOPLE * TRIALS))
