import pytest
from pydantic import SecretStr

from app.recruiting import background
from tests.support.prolific import TOKEN, MockProlific
from tests.support.prolific_lab import Lab
from tests.support.servers import running
from tests.support.sona import MockSona


@pytest.fixture(autouse=True)
def _no_background_rounds(monkeypatch):
    """Tests say when a round happens."""
    monkeypatch.setattr(background, "PAUSE_SECONDS", 3600)


@pytest.fixture
def prolific(database):
    mock = MockProlific()
    with running(mock.app) as mock.url:
        database.settings.prolific_api_url = f"{mock.url}/api/v1"
        database.settings.prolific_app_url = mock.url
        database.settings.prolific_token = SecretStr(TOKEN)
        yield mock


@pytest.fixture
def sona(database):
    mock = MockSona()
    with running(mock.app) as mock.url:
        database.settings.sona_url = mock.url
        yield mock


@pytest.fixture
def drafting(admin, database, stimuli, prolific):
    """A live Prolific study that Prolific has not heard of yet."""
    return Lab(admin, database, prolific, recruiter="prolific", reward=1.5, bonus=0.3)


@pytest.fixture
def lab(drafting):
    return drafting.publish()
