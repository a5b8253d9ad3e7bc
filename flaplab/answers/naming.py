"""Turns what people called one target in a naming study into its accepted names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flaplab.answers.dictionary import is_compound, is_listed
from flaplab.answers.matching import MATCHER_VERSION, match
from flaplab.answers.text import has_several_guesses, normalise

# (people, share of the answers) that a name needs. A string outside the dictionary needs more:
# it may be another language's word, but also two people's asdf.
_WORD_SUPPORT = (2, 0.05)
_UNKNOWN_SUPPORT = (3, 0.2)

_SURE_RULES = ("exact", "spacing", "plural", "spelling", "phrase")
_NON_ANSWERS = (
    *("idk", "dunno", "i don't know", "don't know", "i do not know", "no idea", "no clue"),
    *("not sure", "unsure", "unknown", "unclear", "can't tell", "can't see", "nothing", "none"),
    *("na", "no", "yes", "ok", "skip", "pass", "test", "thing", "something", "object", "stuff"),
    *("item", "blank", "a", "the"),
)


@dataclass(frozen=True)
class NameCount:
    name: str  # normalised
    count: int  # answers, over all its spellings
    spellings: tuple[str, ...]  # normalised, the name's own first


@dataclass(frozen=True)
class Naming:
    """Both most frequent first."""

    accepted: tuple[NameCount, ...]
    review: tuple[NameCount, ...]


def pool_names(
    answers: Iterable[str], *, known: Sequence[str] = (), version: int = MATCHER_VERSION
) -> Naming:
    """Give one answer for each person. `known` names, such as the category's, need no support."""
    counts = Counter(filter(None, map(normalise, answers)))
    pools = [
        NameCount(name, sum(counts[key] for key in spellings), tuple(spellings))
        for name, spellings in _pool_spellings(counts, version).items()
    ]
    pools.sort(key=lambda pool: (-pool.count, pool.name))
    accepted = tuple(pool for pool in pools if _is_supported(pool, counts.total(), known, version))
    return Naming(accepted, tuple(pool for pool in pools if pool not in accepted))


def _pool_spellings(counts: Counter[str], version: int) -> dict[str, list[str]]:
    """Rightly spelled and frequent answers go first, so that they give each pool its name."""
    pools: dict[str, list[str]] = {}
    for key in sorted(counts, key=lambda key: (not _is_english(key), -counts[key], len(key), key)):
        pools.setdefault(match(key, tuple(pools), version).name or key, []).append(key)
    return pools


def _is_english(key: str) -> bool:
    return len(key) > 1 and all(is_listed(word) or is_compound(word) for word in key.split())


def _is_supported(pool: NameCount, total: int, known: Sequence[str], version: int) -> bool:
    if match(pool.name, known, version).rule in _SURE_RULES:
        return True
    declines = match(pool.name, _NON_ANSWERS, version).rule in ("exact", "spacing")
    if declines or has_several_guesses(pool.name):
        return False
    people, share = _WORD_SUPPORT if _is_english(pool.name) else _UNKNOWN_SUPPORT
    return pool.count >= max(people, share * total)
