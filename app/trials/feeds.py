"""The feeds that a background process keeps for whoever is looking."""

from cachetools import LRUCache
from sqlalchemy import Connection

from app.database.connection import Database
from app.records.plans import Source, find_plan
from app.records.studies import find_study
from app.trials.feed import Feed

FEEDS_IN_MEMORY = 8

_feeds: LRUCache[tuple[Database, Source], Feed] = LRUCache(FEEDS_IN_MEMORY)


def current_feed(
    database: Database, connection: Connection, source: Source, *, check: bool | None = True
) -> Feed:
    """Up to date with the snapshot that `connection` holds. `check` is that of `Feed.refresh`."""
    plan = find_plan(connection, find_study(connection, source.study), source.plan)
    # Taken out meanwhile, so that a feed which a failure left half updated is not used again.
    feed = _feeds.pop((database, source), None)
    if feed is None or feed.plan.versions[0] != plan.versions[0]:
        feed = Feed(connection, database.settings, plan, source.mode)
    else:
        feed.refresh(connection, check=check)
    _feeds[database, source] = feed
    return feed
