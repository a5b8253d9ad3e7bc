import pytest

from app.settings import Settings
from flaplab.errors import InputError


def test_an_address_needs_its_scheme(monkeypatch):
    monkeypatch.setenv("FLAPLAB_PUBLIC_URL", "https://lab.example.edu/")
    assert Settings().public_url == "https://lab.example.edu"
    monkeypatch.setenv("FLAPLAB_PUBLIC_URL", "lab.example.edu")
    with pytest.raises(InputError, match="FLAPLAB_PUBLIC_URL: it must start with https://"):
        Settings()
