"""How a child process tells its parent that it still works, and ends when the parent does."""

import multiprocessing
import os
import threading
from multiprocessing.connection import Connection

LOADING = 6  # limits of time that a network may take to download

_parent: Connection | None = None
_sending = threading.Lock()


def report_to(parent: Connection) -> None:
    global _parent
    _parent = parent


def send(message: object) -> None:
    if _parent is not None:
        with _sending:
            _parent.send(message)


def still_working(limits: int = 1) -> None:
    """The job's limit of time starts again, and the next step may take that many `limits`."""
    send(limits)


def end_with_parent() -> None:
    """However it dies. A read of stdin would tell too, but on Windows that hangs NumPy's import."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        assert parent is not None
        parent.join()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
