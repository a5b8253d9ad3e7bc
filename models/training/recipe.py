"""The settings that decide what a training run learns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from flaplab.geometry import Viewing
from models.clicknet.heads import NetworkName


class Recipe(BaseModel):
    """`flaplab model train` has an option for each field, and holds the defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    network: NetworkName
    backbone: str
    fine_tune: int = Field(ge=0)
    cache_features: bool
    epochs: int = Field(ge=1)
    per_category: int = Field(ge=1)
    batch_size: int = Field(ge=1)
    clicks: int = Field(ge=1, le=32)
    hidden: int = Field(ge=1, le=8192)
    dropout: float = Field(ge=0, lt=1)
    exploration: float = Field(ge=0)
    learning_rate: float = Field(gt=0)
    backbone_learning_rate: float = Field(gt=0)
    seed: int = Field(ge=0, lt=2**32)
    viewing: Viewing

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Recipe":
        """Picks its own fields and the viewing's out of a command's options."""
        viewing = {name: options[name] for name in Viewing.model_fields if name in options}
        own = {name: options[name] for name in cls.model_fields if name in options}
        return cls.model_validate(own | {"viewing": viewing})

    @property
    def backbone_file(self) -> Path | None:
        """None when `backbone` names a model on the hub."""
        return Path(self.backbone) if self.backbone.endswith(".safetensors") else None

    @model_validator(mode="after")
    def _cached_features_are_frozen(self) -> "Recipe":
        if self.cache_features and self.fine_tune:
            raise ValueError("Cached features need a frozen backbone: leave out --fine-tune")
        return self
