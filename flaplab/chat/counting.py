"""How many questions a chat model will be asked, and what came of those that it was."""

from collections import Counter
from collections.abc import Collection, Iterable

from flaplab.cards import ModelCard
from flaplab.observers import Reply


def calls_in_a_play(card: ModelCard, budgets: Collection[int]) -> int:
    """One for each click that it chooses, and one for each guess that is scored."""
    if card.click_source in ("blur", "fullres"):
        return 1
    return len(set(budgets)) + (max(budgets) if card.click_source == "own" else 0)


def count_outcomes(replies: Iterable[Reply]) -> dict[str, dict[str, int]]:
    """By what was asked for, then by outcome."""
    counts: dict[str, dict[str, int]] = {}
    for (asked, outcome), count in sorted(Counter((r.asked, r.outcome) for r in replies).items()):
        counts.setdefault(asked, {})[outcome] = count
    return counts
