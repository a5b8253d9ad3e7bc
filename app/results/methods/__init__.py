"""A methods paragraph. Each sentence is read from what is stored, not from the newest design."""

from itertools import chain

from sqlalchemy import Connection

from app.results.filters import Filters
from app.results.methods import analysis, factors, models, participants, procedure
from app.results.methods.sessions import read_sessions
from app.trials.loaded import LoadedTrials


def methods(connection: Connection, loaded: LoadedTrials, filters: Filters) -> str:
    sessions = read_sessions(connection, loaded)
    chosen = dict.fromkeys(filters.model or loaded.plan.design.models)
    sentences = chain(
        participants.entered(loaded),
        procedure.stimuli(loaded, sessions),
        procedure.in_browsers(loaded, [each for each in sessions if not each.imported]),
        procedure.imported(loaded, [each for each in sessions if each.imported]),
        factors.crossing(loaded),
        participants.excluded(connection, loaded, sessions),
        analysis.scoring(loaded),
        *(models.described(connection, loaded, model, sessions) for model in chosen),
        analysis.statistics(loaded, filters),
        analysis.mixed_model(connection, loaded, filters),
    )
    return " ".join(sentences)
