"""The form in which answers are compared and grouped."""

import re
import unicodedata
from functools import lru_cache

GUESS_MARK = " / "

_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_APOSTROPHES = str.maketrans("", "", "'`\u2018\u2019\u00b4\u02bc")
_BETWEEN_GUESSES = re.compile(r"[,;/|\\&+?\r\n、،]")
# The first letter of A-frame or a.c. is no article.
_INITIAL_A = re.compile(r"^\W*a[-.](?=\w)")
_ARTICLES = frozenset({"a", "an", "the", "some"})


@lru_cache(maxsize=1 << 17)
def normalise(text: str) -> str:
    """The key by which equal answers are grouped; an answer and its key score alike.

    Lower-case words without accents, punctuation or articles. Marks that part several guesses
    become " / ", so that "cup, cake" does not turn into "cup cake".
    """
    text = _INITIAL_A.sub("a", _folded(text))
    guesses = (_without_articles(_words(part)) for part in _BETWEEN_GUESSES.split(text))
    key = GUESS_MARK.join(filter(None, guesses))
    return key or "".join(char for char in text if unicodedata.category(char) == "So")


def has_several_guesses(key: str) -> bool:
    return GUESS_MARK in key or " or " in key


def _folded(text: str) -> str:
    text = text.translate(_APOSTROPHES)
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    # Soft hyphens, zero-width spaces and emoji selectors cannot be seen.
    text = "".join(c for c in text if unicodedata.category(c) != "Cf" and c != "\ufe0f")
    return unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", text.translate(_APOSTROPHES)))


def _words(text: str) -> list[str]:
    if text.isascii():
        return re.findall("[a-z0-9]+", text)
    # Not \w, which would cut Hindi or Thai words apart at their vowel signs.
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()


def _without_articles(words: list[str]) -> str:
    words = [word for word in words[:-1] if word not in _ARTICLES] + words[-1:]
    while len(words) > 2 and words[:2] == ["pair", "of"]:
        del words[:2]
    return " ".join(words)
