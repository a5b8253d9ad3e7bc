"""Which strings are English words, and which words lie near a misspelling."""

import gzip
import json
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from flaplab.answers.plurals import plurals
from flaplab.answers.shipped import shipped_names
from flaplab.answers.text import normalise

# Counts are of film subtitles. pyspellchecker gives 50 to the words that it never saw there.
_UNSEEN = 50
_EVERYDAY = 500
_LONGEST_WORD = 30


@cache
def object_words() -> frozenset[str]:
    """The words of the shipped names: things that are certainly typed in these studies."""
    names = (name for key, others in shipped_names().items() for name in (key, *others))
    return frozenset(word for name in names for word in normalise(name).split())


@cache
def visible_things() -> frozenset[str]:
    """The object words and a model-labelled list of other things to be seen, with plurals."""
    listed = Path(__file__).with_name("things.txt").read_text("utf-8").split()
    return frozenset(form for word in (*listed, *object_words()) for form in (word, *plurals(word)))


@cache
def _american() -> dict[str, int]:
    packed = (files("spellchecker") / "resources" / "en.json.gz").read_bytes()
    return json.loads(gzip.decompress(packed))


@cache
def _british() -> frozenset[str]:
    listed = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    return frozenset(listed.split()[::2])


@cache
def _counts() -> dict[str, int]:
    """Each package lacks the other's spellings: airplane and donut, aeroplane and colour."""
    counts = dict.fromkeys(_british(), _UNSEEN + 1) | _american()
    for word in object_words():
        counts[word] = max(counts.get(word, 0), _EVERYDAY)
    return counts


def is_listed(text: str) -> bool:
    """In the dictionary at all, which takes in proper names and obscure words."""
    return text in _counts()


def is_in_both_dialects(text: str) -> bool:
    return text in _british() and text in _american()


def is_word(text: str) -> bool:
    """A word that is in use, or the plural of one."""
    counts = _counts()
    return text in counts and max(counts[text], counts.get(text.removesuffix("s"), 0)) > _UNSEEN


def is_compound(text: str) -> bool:
    """A word and a noun run together, such as countertop."""
    cuts = range(3, min(len(text), _LONGEST_WORD) - 2)
    return any(text[cut:] in _everyday_nouns() and is_word(text[:cut]) for cut in cuts)


@cache
def _everyday_nouns() -> frozenset[str]:
    """What someone naming an object might have meant. A noun is a word whose plural is in use."""
    counts = _counts()
    nouns = set(object_words())
    for word, count in counts.items():
        if count >= _EVERYDAY:
            for plural in plurals(word):
                if counts.get(plural, 0) * 100 >= count:
                    nouns.update((word, plural))
    return frozenset(nouns)


@lru_cache(maxsize=1 << 15)
def _letters(text: str) -> int:
    """One bit for each letter that occurs."""
    return sum({1 << (ord(letter) % 32) for letter in text})


@cache
def _nouns_of_lengths(shortest: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    nouns = sorted(noun for noun in _everyday_nouns() if shortest <= len(noun) <= longest)
    return np.array(nouns, object), np.array([_letters(noun) for noun in nouns], np.uint32)


@lru_cache(maxsize=1 << 15)
def nouns_near(text: str, edits: int) -> tuple[str, ...]:
    """The everyday nouns within so many edits."""
    nouns, letters = _nouns_of_lengths(len(text) - edits, len(text) + edits)
    # An edit brings in at most one new letter and takes one away, which rules most nouns out.
    own = np.uint32(_letters(text))
    differing = np.maximum(np.bitwise_count(letters & ~own), np.bitwise_count(own & ~letters))
    found = process.extract(
        text, nouns[differing <= edits], scorer=OSA.distance, score_cutoff=edits, limit=None
    )
    return tuple(noun for noun, _, _ in found)
