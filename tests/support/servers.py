"""The server on a real socket: in a thread for speed, or as the real command."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from app.server.application import create_app
from tests.support.databases import free_port


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@contextmanager
def running(app, **options):
    """Serves any ASGI app on loopback, and gives its address."""
    config = uvicorn.Config(
        app, port=free_port(), log_level="warning", timeout_graceful_shutdown=1, **options
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{config.port}"
    finally:
        server.should_exit = True
        thread.join()


@pytest.fixture
def server(database):
    with running(create_app(database)) as address:
        yield address


def start_command(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "app", *map(str, arguments)], **options)


class ServerProcess:
    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        self.process = start_command(
            "serve", "--no-worker", "--port", self.port, stdout=subprocess.DEVNULL
        )
        wait_until(self._is_ready)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, "the server stopped"
        try:
            return httpx.get(f"{self.url}/healthz").is_success
        except httpx.TransportError:
            return False


@pytest.fixture
def server_process(database):
    started = ServerProcess()
    started.start()
    yield started
    started.kill()
