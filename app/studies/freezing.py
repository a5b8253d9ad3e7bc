"""Turns a design into a version: fixes its seed, its stimuli and its models' weights."""

import hashlib
import json
import random
import secrets
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from sqlalchemy import Connection, insert, select

from app.database.connection import Database, upsert
from app.stimuli.records import Stimulus, lock_set, stimuli_of_set
from app.studies.design import Design
from app.studies.faults import nearest
from app.studies.records import Pin, plan_stimulus_ids, read_versions, stimuli_by_id
from app.studies.tables import plans, versions
from flaplab.cards import ModelCard, available_cards
from flaplab.errors import InputError, NotFoundError


class Materials:
    """The sets and models that a design names. Make it before the transaction: a large set takes
    seconds to read, and on SQLite participants' saves would wait meanwhile."""

    def __init__(self, database: Database, design: Design) -> None:
        self.cards = cache(partial(available_cards, database.settings.models_folder))
        self._sets: dict[str, list[Stimulus]] = {}
        with database.read() as connection, suppress(NotFoundError):
            for name in filter(None, (design.stimuli, design.practice.stimuli)):
                self.stimuli(connection, name)
        if design.models:
            self.cards()

    def stimuli(self, connection: Connection, set_name: str) -> list[Stimulus]:
        if set_name not in self._sets:
            self._sets[set_name] = stimuli_of_set(connection, set_name)
        return self._sets[set_name]


def freeze(
    connection: Connection,
    study_id: int,
    design: Design,
    materials: Materials,
    *,
    keep_stimuli: bool = False,
) -> None:
    """Add a version, unless the newest one already says exactly this.

    With `keep_stimuli`, what has been dropped from the set or added to it starts no new plan.
    """
    newest = next(iter(read_versions(connection, versions.c.study_id == study_id, limit=1)), None)
    if design.seed is None:
        seed = newest.design.seed if newest else secrets.randbits(31)
        design = design.model_copy(update={"seed": seed})
    if newest and keep_stimuli and deciding_fields(design) == deciding_fields(newest.design):
        plan_id, practice_ids = newest.plan_id, newest.practice_ids
    else:
        main, practice = _choose_stimuli(connection, design, materials)
        plan_id = _plan(connection, study_id, design, main)
        practice_ids = [stimulus.id for stimulus in practice]
    pins = _pin_models(connection, design, materials, plan_id)
    if newest and (design.as_dict(), plan_id, practice_ids, pins) == (
        newest.design.as_dict(),
        newest.plan_id,
        newest.practice_ids,
        newest.pins,
    ):
        return
    connection.execute(
        insert(versions).values(
            study_id=study_id,
            number=newest.number + 1 if newest else 1,
            plan_id=plan_id,
            design=design.as_dict(),
            practice_ids=practice_ids,
            pins={name: pin.as_json() for name, pin in pins.items()},
            flaplab=version("flaplab"),
        )
    )


def deciding_fields(design: Design) -> dict[str, Any]:
    """The settings that decide which trials there are."""
    fields = design.as_dict()
    named = (*_in_fingerprint(design), "stimuli")
    practice = design.practice.trials, design.practice.stimuli
    return {name: fields[name] for name in named} | {"practice": practice}


def _in_fingerprint(design: Design) -> tuple[str, ...]:
    return "task", design.task, "viewing", "trials", "seed"


def _usable(
    connection: Connection, design: Design, materials: Materials, set_name: str, field: str
) -> list[Stimulus]:
    try:
        lock_set(connection, set_name)  # it may have been deleted since it was read
        found = materials.stimuli(connection, set_name)
    except NotFoundError as error:
        raise InputError(f"{field}: {error}") from None
    found = design.rules.usable(design, found)
    if not found:
        raise InputError(f"{field}: the set {set_name!r} has nothing for a {design.task} study")
    design.rules.check_stimuli(design, found)
    return found


def _choose_stimuli(
    connection: Connection, design: Design, materials: Materials
) -> tuple[list[Stimulus], list[Stimulus]]:
    """Those of the real trials and those of the practice, with no photograph in both."""
    main = _usable(connection, design, materials, design.stimuli, "stimuli")
    pool = main
    if design.practice.stimuli:
        pool = _usable(connection, design, materials, design.practice.stimuli, "practice.stimuli")
    one_a_photograph = list({stimulus.picture: stimulus for stimulus in pool}.values())
    if design.practice.trials > len(one_a_photograph):
        raise InputError(f"practice.trials: the set has only {len(one_a_photograph)} photographs")
    practice = random.Random(design.seed).sample(one_a_photograph, design.practice.trials)

    set_aside = {stimulus.picture for stimulus in practice}
    main = [stimulus for stimulus in main if stimulus.picture not in set_aside]
    photographs = len({stimulus.picture for stimulus in main})
    if design.trials > photographs:
        besides = " besides those for practice" if practice else ""
        raise InputError(
            f"trials: a person sees each photograph once, and {design.stimuli!r} has only "
            f"{photographs}{besides}, not {design.trials}"
        )
    return main, practice


def _plan(connection: Connection, study_id: int, design: Design, main: list[Stimulus]) -> int:
    stimulus_ids = [stimulus.id for stimulus in main]
    fields = design.as_dict()
    deciding = [fields[name] for name in _in_fingerprint(design)]
    text = json.dumps([deciding, stimulus_ids], sort_keys=True)
    key = {"study_id": study_id, "fingerprint": hashlib.sha256(text.encode()).hexdigest()}
    connection.execute(
        upsert(connection, plans).values(**key, stimulus_ids=stimulus_ids).on_conflict_do_nothing()
    )
    return connection.execute(select(plans.c.id).filter_by(**key)).scalar_one()


def _pin_models(
    connection: Connection, design: Design, materials: Materials, plan_id: int
) -> dict[str, Pin]:
    if not design.models:
        return {}
    planned = set(plan_stimulus_ids(connection, plan_id))
    in_set = {each.id: each for each in materials.stimuli(connection, design.stimuli)}
    stimuli = in_set | stimuli_by_id(connection, list(planned - in_set.keys()))
    pictures = {(stimuli[id_].coco_id, stimuli[id_].phash) for id_ in planned}
    cards, pins = materials.cards(), {}
    for name in design.models:
        if name not in cards:
            near = nearest(name, list(cards))
            hint = f"Did you mean {near!r}?" if near else f"Models: {', '.join(cards)}."
            raise InputError(f"models: there is no model {name!r}. {hint}")
        card = cards[name]
        stored = card.model_dump(mode="json", exclude={"trained_on"})
        frozen = ModelCard(**stored, trained_on=card.trained_on.among(pictures))
        pins[name] = Pin(card.name, card.weights_sha256, card.plays_alone, card.replays, frozen)
    return pins
