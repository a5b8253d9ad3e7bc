"""Jobs that a background process can import."""

import os

from flaplab.errors import NotFoundError


def pid(database):
    return os.getpid()


def refuse(database):
    raise NotFoundError("There is no such thing")


def crash(database):
    os._exit(1)
