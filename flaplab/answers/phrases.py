"""Finds the guess inside a reply such as "I think it's a dog".

Only words that say nothing of what the thing is are taken away, so "not a dog", "hot dog" and
"dog bowl" stay whole. The patterns are for normalised text, which has no articles or apostrophes.
"""

import re
from collections.abc import Iterator

from flaplab.answers.text import GUESS_MARK

_LONGEST = 200

_IT = r"(?:it|this|that|there|these|those|they|he|she)"
_THE_THING = (
    r"(?:(?:my )?(?:best |final )?(?:answer|guess)"
    r"|(?:hidden |missing |covered |target )?(?:object|thing|item)"
    r"(?: (?:hidden )?(?:behind|under|underneath|in) (?:black )?(?:flap|box|rectangle|picture))?)"
)
_HEDGE = (
    r"(?:maybe|perhaps|probably|prob|prolly|possibly|presumably|apparently|definitely|clearly"
    r"|certainly|obviously|surely|(?:most |very )?likely|hm+|u+m+|uh+|well|oh|ok|okay)"
)
_OPINION = (
    r"(?:(?:i|id|i would|i will|ill) (?:think|believe|guess|say|suppose|reckon|bet|assume|suspect)"
    r"|(?:im |i am )?(?:guessing|thinking|(?:pretty|quite|fairly|almost) (?:sure|certain))"
    r"|i (?:can )?see)"
)
_DOUBT = r"(?:(?:im |i am )?(?:not sure|unsure|not certain)|hard to (?:say|tell))"
_IS = (
    r"(?:is|are|was|were|(?:might|may|could|must|would|should|has to)(?: well)? be"
    r"|(?:seems?|appears?|looks?|likely)(?: to be| like)|seems?)"
)
_NUMBER = (
    r"(?:[1-9]\d?|one|two|three|four|five|six|seven|eight|nine|ten|several|many|few|multiple"
    r"|(?:couple|pair|group|bunch|lots?|kind|sort|type) of|couple)"
)
_OPENING = re.compile(
    rf"(?:{_HEDGE}|{_OPINION}|{_DOUBT}(?: but)?|(?:{_THE_THING} )?{_IS}|{_NUMBER}|{_IT}|just|but"
    rf"|its|thats|theres|theyre|hes|shes|answer|(?:think|guess)(?= {_IT}s? )) "
)
_CLOSING = re.compile(
    rf" (?:{_HEDGE}(?<!well)|{_OPINION}|(?:but )?{_DOUBT}|or something(?: like that| similar)?"
    r"|of (?:kind|sort|type))$"
)
_ASIDE = re.compile(rf"{_HEDGE}|{_OPINION}|(?:but )?{_DOUBT}|or something")


def guesses_within(key: str) -> Iterator[str]:
    """What is left as more and more is taken away, since a name may start with such a word."""
    parts = [part for part in key.split(GUESS_MARK) if not _ASIDE.fullmatch(part)]
    if len(parts) != 1 or len(key) > _LONGEST:
        return
    for start in _shortened(parts[0], _OPENING, at_start=True):
        yield from (rest for rest in _shortened(start, _CLOSING, at_start=False) if rest != key)


def _shortened(text: str, pattern: re.Pattern[str], *, at_start: bool) -> Iterator[str]:
    yield text
    while found := pattern.match(text) if at_start else pattern.search(text):
        text = text[: found.start()] + text[found.end() :]
        yield text
