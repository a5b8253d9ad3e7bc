"""How participants gave their answers, and in which language."""

from collections.abc import Iterator, Sequence

from app.design.study import Design
from app.languages.words import SHIPPED
from app.tasks.factors import Condition
from flaplab.phrases import listed


def forms(conditions: Sequence[Condition], categories: int) -> Iterator[str]:
    """`conditions` are those that people met."""
    met = [each.response for each in conditions]
    counts = sorted({each.count for each in met if each.count})
    ways = {
        "typed the name in their own words": any(not each.is_choice for each in met),
        f"chose the name among {listed(counts, 'or')} options": counts,
        f"chose the name from a searchable list of all {categories:,} categories": any(
            each.choices == "all" for each in met
        ),
    }
    if used := [way for way, is_used in ways.items() if is_used]:
        who = "Depending on the condition, they" if used[1:] else "They"
        yield f"{who} {listed(used, 'or')}."
    if counts:
        yield (
            "Each stimulus had the same options for everybody, in a random order for each person. "
            "Distractors were drawn from the set's categories in proportion to their frequency, so "
            "that every option was equally likely to be right."
        )
    if points := sorted({each.confidence_points for each in met} - {0}):
        when = "each answer" if all(each.confidence_points for each in met) else "some answers"
        yield (
            f"After {when}, with the picture gone, they rated their confidence on a scale of "
            f"{listed(points, 'or')} points, from guessing to certain."
        )


def languages(designs: Sequence[Design]) -> Iterator[str]:
    used = list(dict.fromkeys(map(_language, designs)))
    if used != ["en"]:
        yield f"The language of the pages was {listed(used, 'or')}."


def _language(design: Design) -> str:
    language = design.language
    primary = language.lang.partition("-")[0].lower()
    by_model = primary in SHIPPED and primary != "en"
    if not by_model:
        return language.lang
    changed = ", with some texts changed" if language.words else ""
    return f"{language.lang} (Flaplab's model-translated texts{changed})"
