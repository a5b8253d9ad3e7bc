"""Draws the parts of the Live tab. It runs in a background process."""

from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
from sqlalchemy import Connection

from app.database.connection import Database
from app.records.plans import Source
from app.records.progress import progress_from, recent_backlog
from app.results.display import html_of, inline_svg
from app.trials.feed import Feed
from app.trials.feeds import current_feed
from app.trials.titles import titles_of
from flaplab.analysis.accuracy import accuracy
from flaplab.analysis.result import Result
from flaplab.analysis.sample import Sample
from flaplab.figures import accuracy_figure
from flaplab.figures.lines import lines
from flaplab.figures.style import condition_name, tick_name

COLUMNS = (
    "trial",
    "assignment",
    "observer",
    "stimulus",
    "file_name",
    "correct",
    "exact",
    "trained_on",
    "cannot_name",
    "excluded",
    "interrupted",
)

_drawn: WeakKeyDictionary[Feed, tuple[int, str]] = WeakKeyDictionary()


def view(database: Database, *, source: Source) -> dict[str, str]:
    """The HTML of each part, by the id of its element."""
    with database.snapshot() as connection:
        feed = current_feed(database, connection, source, check=None)
        models = _models(connection, feed)
    progress = progress_from(feed.plan, feed.counts, len(feed.people))
    parts = {
        "progress": html_of("progress", progress=progress),
        "models": html_of("models", **models),
    }
    if feed.plan.design.task_type.has_target:
        if feed not in _drawn or _drawn[feed][0] != feed.revision:
            _drawn[feed] = feed.revision, _comparison(feed)
        parts["comparison"] = _drawn[feed][1]
    return parts


def catch_up(database: Database, *, source: Source) -> None:
    """Read what is new, and draw it only if nothing has been drawn yet."""
    with database.snapshot() as connection:
        feed = current_feed(database, connection, source, check=None)
    if feed not in _drawn:
        view(database, source=source)


def _models(connection: Connection, feed: Feed) -> dict[str, Any]:
    plan, budgets = feed.plan, len(feed.plan.design.conditions)
    played = {own.name: len(own.answers) // budgets for own in feed.own_plays}
    stimuli, rows = feed.catalogue.main_ids, []
    for name, player in (plan.players | plan.replayers).items():
        alone = name in played
        done = played[name] if alone else len(feed.replayed[name])
        total = len(stimuli) if alone else len(feed.people)
        if not alone and plan.design.task_type.takes_fixations:
            # Only trials with fixations are replayed, and most timed studies have none.
            total = done + recent_backlog(connection, player, feed.mode).unreplayed
            if not total and player.pin.plays_alone:
                continue
        reason = recent_backlog(connection, player, feed.mode).reason if done < total else None
        rows.append(
            {
                "name": titles_of(feed).get(player.model, player.model),
                "alone": alone,
                "done": done,
                "total": total,
                "reason": reason,
                "installed": feed.catalogue.cards[player.model] is not None,
            }
        )
    return {"models": rows, "mode": feed.mode}


def _comparison(feed: Feed) -> str:
    result = accuracy(Sample(feed.trials(COLUMNS), feed.condition, titles=titles_of(feed)))
    if not result.enough_data:
        return html_of("comparison", figure=None)
    return html_of("comparison", figure=inline_svg(accuracy_figure(result)), **_table(result))


def _table(result: Result) -> dict[str, Any]:
    """The figure's lines as rows, with a column for each condition."""
    levels = sorted(set(result.table[result.condition]))
    rows = []
    for line in lines(result):
        cells = line.rows.astype(object).where(pd.notna(line.rows), None)
        by_level = cells.set_index(result.condition).to_dict("index")
        rows.append((line.label, line.style["color"], [by_level.get(each) for each in levels]))
    names = [tick_name(result.condition, level) for level in levels]
    return {"condition": condition_name(result.condition), "levels": names, "rows": rows}
