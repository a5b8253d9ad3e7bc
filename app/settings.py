"""Settings, read from FLAPLAB_* environment variables."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from flaplab.errors import InputError, describe_invalid


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FLAPLAB_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("flaplab", appauthor=False))
    database_url: str | None = Field(None, repr=False)
    public_url: str | None = None
    device: str | None = None
    job_seconds: float = Field(600, ge=1, allow_inf_nan=False)
    places_per_address: int = Field(500, ge=1)

    # Only whoever runs the server says where a key may be sent: no study can.
    prolific_token: SecretStr | None = None
    prolific_api_url: str = "https://api.prolific.com/api/v1"
    prolific_app_url: str = "https://app.prolific.com"
    sona_url: str | None = None  # a site that is not under sona-systems.com
    mturk_urls: str = "https://www.mturk.com https://workersandbox.mturk.com"

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            name, fault = describe_invalid(error).split(":", 1)
            raise InputError(f"FLAPLAB_{name.upper()}:{fault}") from None

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator("prolific_api_url", "prolific_app_url", "sona_url", "public_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url and not url.startswith(("http://", "https://")):
            raise ValueError(f"it must start with https:// or http://, but is {url!r}")
        return url and url.rstrip("/")

    @property
    def models_folder(self) -> Path:
        """Where a lab's own trained models are kept."""
        return self.home / "models"

    @property
    def address_file(self) -> Path:
        """Where the server last listened, for commands that print links."""
        return self.home / "address.txt"

    @property
    def cache_folder(self) -> Path:
        """Everything here can be made again."""
        return self.home / "cache"
