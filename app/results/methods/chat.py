"""How a chat model was asked, and what came of it."""

from collections.abc import Iterator

from app.trials.replies import unanswered
from flaplab.chat.card import sampling, whereabouts
from flaplab.chat.settings import Chat
from flaplab.observers import Reply
from flaplab.phrases import listed


def asked(chat: Chat, instructions: str, replies: list[Reply]) -> Iterator[str]:
    yield f"It was the vision-language model {whereabouts(chat)}, with {sampling(chat)}."
    if served := sorted({reply.served_by for reply in replies} - {""}):
        more = f", among {len(served):,} versions" if served[3:] else ""
        yield f"The endpoint reported that it ran {listed(served[:3])}{more}."
    yield (
        "Each question was put afresh, with the participants' instructions "
        f"(“{_line(instructions)}”) and the picture as a participant would then see it."
    )
    examples = {reply.asked: reply.prompt for reply in reversed(replies)}
    for kind, prompt in sorted(examples.items()):
        yield f"It was asked for a {kind} in this form: “{_line(prompt)}”"
    if replies:
        yield from list(unanswered(replies)) or ["No reply was a refusal or unreadable."]


def _line(markdown: str) -> str:
    return " ".join(markdown.replace("**", "").split())
