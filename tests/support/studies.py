"""Studies, a web client, and participants who play through it."""

import random
import secrets

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import insert

from app.accounts.credentials import issue
from app.accounts.guards import SESSION_COOKIE
from app.design.study import parse_design
from app.participation.schedules import ScheduleCache
from app.participation.simulation import SimulatedParticipant
from app.records.studies import link_paths
from app.records.tables.accounts import members, users
from app.records.tables.studies import Mode, State
from app.server.application import create_app
from app.studies.service import create_study
from tests.support.photographs import import_test_set

SMALL_FRAME = {"width": 96, "height": 96, "radius": 12, "blur_sigma": 2, "blur_kernel": 13}
DISPLAY = {"display_width": 400, "display_height": 400, "pixel_ratio": 1}


def design(**fields):
    smallest = {"name": "study", "task": "flap", "stimuli": "coco", "participants": 8, "trials": 3}
    return parse_design(smallest | {"viewing": SMALL_FRAME, "seed": 1} | fields)


def launch(database, **fields):
    return create_study(database, design(**fields), state=State.LIVE)


def link(database, study, mode=Mode.LIVE):
    with database.read() as connection:
        return link_paths(connection, study.id)[mode]


def arrive(client, database, study, mode=Mode.LIVE, **parameters):
    """Somebody who has entered. `play()` takes them to the end."""
    person = SimulatedParticipant(client, ScheduleCache(database), random.Random(0))
    person.enter(link(database, study, mode), **parameters)
    return person


def knock(client, path, secret=None, **parameters):
    return client.post(
        path, json={"secret": secret or secrets.token_hex(16), "parameters": parameters}
    )


def session_cookie(database, role="admin", *, studies=(), name=None):
    """Makes a user, and returns the cookie of their session."""
    with database.write() as connection:
        user = insert(users).values(name=name or role, role=role, password_hash="none")
        user_id = connection.scalar(user.returning(users.c.id))
        for study in studies:
            connection.execute(
                insert(members).values(study_id=study.id, user_id=user_id, role=role)
            )
        return {SESSION_COOKIE: issue(connection, user_id, "session")}


@pytest.fixture
def stimuli(database):
    """The set `coco`: 12 photographs with one target each."""
    return import_test_set(database)


@pytest.fixture
def client(database):
    with TestClient(create_app(database)) as opened:
        yield opened


@pytest.fixture
def admin(client, database):
    """The same client, logged in as an admin."""
    client.cookies.update(session_cookie(database))
    return client
