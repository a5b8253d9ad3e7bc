"""The names of categories, and the category that an answer names."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from flaplab.answers.labels import alternatives, has_qualifier
from flaplab.answers.matching import MATCHER_VERSION, match
from flaplab.answers.shipped import shipped_names
from flaplab.answers.text import normalise

# Pascal VOC and Darknet give these names to COCO's categories.
_OTHER_LABELS = {
    "aeroplane": "airplane",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tv monitor": "tv",
    "hair dryer": "hair drier",
}


@lru_cache(maxsize=1 << 12)
def category_names(category: str, version: int = MATCHER_VERSION) -> tuple[str, ...]:
    """The category's own name, then its shipped model-labelled list, if it is one of COCO's."""
    # A qualifier may mean another sense than COCO's, as in mouse_(animal).
    if version > 1 and not has_qualifier(category) and len(parts := alternatives(category)) > 1:
        listed = (name for part in parts for name in category_names(part, version))
        return tuple(dict.fromkeys((category, *listed)))
    label = category
    if label not in shipped_names():  # which spares loading the dictionary
        found = match(category, (*shipped_names(), *_OTHER_LABELS), version)
        if found.name is None or found.rule in ("typo", "phrase") or found.doubtful:
            return (category,)
        label = _OTHER_LABELS.get(found.name, found.name)
    names = (label, *shipped_names()[label])
    return (category, *(name for name in names if normalise(name) != normalise(category)))


def categorise(
    answer: str, names_by_category: Mapping[str, Sequence[str]], version: int = MATCHER_VERSION
) -> str | None:
    """The category that the answer names best; None if it names none, or two equally well.

    A category's own name beats another's synonym, but "bike" is as good for bicycle as for
    motorcycle.
    """
    lists = tuple(zip(names_by_category, map(tuple, names_by_category.values()), strict=True))
    return _categoriser(lists, version)(normalise(answer))


@lru_cache(maxsize=32)
def _categoriser(
    lists: tuple[tuple[str, tuple[str, ...]], ...], version: int
) -> Callable[[str], str | None]:
    every_name = tuple(name for _, names in lists for name in names)

    @lru_cache(maxsize=1 << 15)
    def best(key: str) -> str | None:
        if not match(key, every_name, version).correct:
            return None
        ranks = {}
        for category, names in lists:
            found = match(key, names, version)
            if found.name is not None:
                borrowed = normalise(found.name) != normalise(category)
                ranks[category] = (found.cost, borrowed, found.rule == "plural")
        winners = [category for category, rank in ranks.items() if rank == min(ranks.values())]
        return winners[0] if len(winners) == 1 else None

    return best
