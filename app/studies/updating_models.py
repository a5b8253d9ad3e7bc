"""Lets a study take the weights that an upgrade or a retraining has put in place of its own."""

from collections.abc import Mapping

from app.accounts.audit import COMMAND_LINE, audit
from app.accounts.credentials import User
from app.database.connection import Database
from app.records.studies import Study, Version, find_study, lock_study
from app.studies.freezing import SetsAndModels, freeze
from flaplab.cards import ModelCard
from flaplab.errors import ConflictError


def replaced_models(version: Version, installed: Mapping[str, ModelCard]) -> list[str]:
    """Those whose installed weights are not the pinned ones, so that no worker here plays them."""
    return [
        name
        for name, pin in version.pins.items()
        if not pin.unpacked
        if (card := installed.get(pin.card)) and card.weights_sha256 != pin.weights
    ]


def update_models(database: Database, study: Study, *, by: User | None = None) -> Study:
    """A version with the same plan, in which only the replaced models are pinned anew."""
    materials = SetsAndModels(database, study.design)
    with database.write() as connection:
        lock_study(connection, study.id)
        study = find_study(connection, study.name)
        if not (names := replaced_models(study.version, materials.cards())):
            raise ConflictError(f"No model of {study.name!r} has new weights.")
        freeze(connection, study.id, study.design, materials, keep_set=True, only_pin=names)
        action = f"took the new weights of {', '.join(names)}"
        audit(connection, by.name if by else COMMAND_LINE, action, study_id=study.id)
        return find_study(connection, study.name)
