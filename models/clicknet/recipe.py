"""The settings that decide what a training run learns."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from flaplab.geometry import Viewing
from models.backbones.hub import found_from_anywhere
from models.clicknet.config import ADDITIONS, Addition, NetworkName


class Recipe(BaseModel):
    """`flaplab model train` has an option for each field, and holds the defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    network: NetworkName
    without: tuple[Addition, ...]
    backbone: Annotated[str, AfterValidator(found_from_anywhere)]
    side: int = Field(ge=32, le=1024)
    fine_tune: int = Field(ge=0)
    cache_features: bool
    epochs: int = Field(ge=1)
    own_epochs: int = Field(ge=0)
    per_category: int = Field(ge=1)
    batch_size: int = Field(ge=2)
    clicks: int = Field(ge=1, le=32)
    hidden: int = Field(ge=1, le=8192)
    dropout: float = Field(ge=0, lt=1)
    exploration: float = Field(ge=0)
    learning_rate: float = Field(gt=0)
    backbone_learning_rate: float | None = Field(gt=0)
    seed: int = Field(ge=0, lt=2**32)
    viewing: Viewing

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Recipe":
        """Picks its own fields and the viewing's out of a command's options."""
        viewing = {name: options[name] for name in Viewing.model_fields if name in options}
        own = {name: options[name] for name in cls.model_fields if name in options}
        return cls.model_validate(own | {"viewing": viewing})

    @property
    def additions(self) -> tuple[Addition, ...]:
        return tuple(addition for addition in ADDITIONS if addition not in self.without)

    @model_validator(mode="after")
    def _own_clicks_are_possible(self) -> "Recipe":
        if self.own_epochs > self.epochs:
            raise ValueError("--own-epochs counts the last of --epochs, so it cannot be larger")
        if self.own_epochs and self.network == "vgg":
            raise ValueError("The feed-forward VGG chooses no clicks: leave out --own-epochs")
        return self
