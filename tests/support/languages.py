"""A made-up language with no Latin letter, in which any English that is left stands out."""

import re

from app.languages.words import shipped
from tests.support.photographs import CATEGORIES


def in_arabic_letters(text):
    def replaced(found):
        return found[1] or "ابتثجحخدذرزسشصضطظعغفقكلمنه"[ord(found[0].lower()) - ord("a")]

    return re.sub(r"(\{\w+\})|[A-Za-z]", replaced, text)


ARABIC_LETTERS = {
    "lang": "ar",
    "words": {key: in_arabic_letters(text) for key, text in shipped("en").items()},
    "categories": {name: in_arabic_letters(name) for name in CATEGORIES},
}
