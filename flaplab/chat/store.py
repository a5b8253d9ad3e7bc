"""Where replies are kept, so that none is paid for twice, and where calls are counted."""

from typing import NamedTuple, Protocol


class RawReply(NamedTuple):
    text: str
    refused: bool = False  # the service marked it as a refusal, or filtered it
    served_by: str = ""  # what an endpoint said that it ran


class ReplyStore(Protocol):
    """Used from several threads at once."""

    def find(self, digest: str) -> RawReply | None: ...

    def keep(self, digest: str, reply: RawReply) -> None: ...

    def take_call(self) -> None:
        """Before each request to an endpoint. Raises `InputError` if no more are allowed."""

    def return_call(self) -> None:
        """The request was turned away or never arrived, so it cost nothing."""


class RepliesInMemory:
    """For a model that is used without a database. It sets no cap."""

    def __init__(self) -> None:
        self._replies: dict[str, RawReply] = {}

    def find(self, digest: str) -> RawReply | None:
        return self._replies.get(digest)

    def keep(self, digest: str, reply: RawReply) -> None:
        self._replies[digest] = reply

    def take_call(self) -> None:
        pass

    def return_call(self) -> None:
        pass
