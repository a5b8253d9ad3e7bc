"""The shape of a head, as its card stores it."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

NetworkName = Literal["clicknet", "vgg-attention", "vgg"]
TITLES: dict[NetworkName, str] = {
    "clicknet": "ClickNet",
    "vgg-attention": "VGG-Attention",
    "vgg": "VGG",
}
# What Flaplab adds to the published networks. docs/models.md says what each is worth.
Addition = Literal[
    "flap",  # the flap's box is an input, and attention starts from nearness to it
    "maps",  # several attention maps, of different reach
    "shortcut",  # a guess reads the gists, and not the hidden layer alone
    "objects",  # each cell says which objects it shows, as evidence for the guess
    "layouts",  # a prior on what fills such a box among those objects
    "fresh-clicks",  # a click goes where the most attention is still blurred
]
ADDITIONS: tuple[Addition, ...] = get_args(Addition)


class HeadConfig(BaseModel):
    """With no additions, this is the network as published."""

    model_config = ConfigDict(frozen=True)

    network: NetworkName
    channels: int
    hidden: int
    grid: tuple[int, int]  # rows and columns of the feature map in training
    categories: int
    dropout: float
    additions: tuple[Addition, ...] = ()
    named: bool = False  # gists lie in the space of the categories' text embeddings

    @property
    def attends(self) -> bool:
        """So it can choose clicks."""
        return self.network != "vgg"

    @property
    def remembers(self) -> bool:
        return self.network == "clicknet"

    @property
    def reads_mask(self) -> bool:
        """The published ClickNet learns where the flap is from a picture of it."""
        return self.remembers and "flap" not in self.additions

    @property
    def maps(self) -> int:
        return 4 if self.attends and "maps" in self.additions else 1
