"""A methods paragraph. Each sentence is read from what is stored, not from the newest design."""

from itertools import chain

from sqlalchemy import Connection

from app.results.filters import Filters
from app.results.methods import analysis, models, participants, procedure
from app.results.methods.sessions import read_sessions
from app.trials.feed import Feed


def methods(connection: Connection, feed: Feed, filters: Filters) -> str:
    sessions = read_sessions(connection, feed)
    chosen = dict.fromkeys(filters.model or feed.plan.design.models)
    sentences = chain(
        participants.entered(feed),
        procedure.stimuli(feed, sessions),
        procedure.in_browsers(feed, [each for each in sessions if not each.imported]),
        procedure.imported(feed, [each for each in sessions if each.imported]),
        participants.excluded(connection, feed, sessions),
        analysis.scoring(feed),
        *(models.described(feed, model, sessions) for model in chosen),
        analysis.statistics(feed, filters),
        analysis.mixed_model(connection, feed, filters),
    )
    return " ".join(sentences)
