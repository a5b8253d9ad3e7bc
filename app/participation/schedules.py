"""The parts of an assignment that never change, kept in memory for the hot path."""

from asyncio import to_thread
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, cached_property, lru_cache

from cachetools import TTLCache
from sqlalchemy import bindparam, select

from app.database.connection import Database
from app.design.study import MAX_TRIALS_IN_ALL, Design
from app.participation.links import UNKNOWN_LINK, frozen_version
from app.participation.screens.interface import Screen
from app.participation.screens.sequence import screens_of
from app.records.options import Offers
from app.records.studies import Version, stimuli_by_id
from app.records.tables.participation import assignments, trials
from app.records.tables.studies import Mode
from app.tasks.interface import Trial
from app.tasks.stimulus import Stimulus
from flaplab.errors import NotFoundError

TRIALS_IN_MEMORY = 2 * MAX_TRIALS_IN_ALL  # about 50 bytes each
SECONDS_IN_MEMORY = 1800  # whoever is still playing is then read again
SCHEDULE_IN_TRIALS = 100  # what the rest of a schedule weighs

_ASSIGNMENT = select(*assignments.c["id", "version_id", "mode", "seed"]).where(
    assignments.c.token == bindparam("token")
)
_TRIALS = (
    select(*trials.c["id", "stimulus_id", "condition", "practice"])
    .where(trials.c.assignment_id == bindparam("own"))
    .order_by(trials.c.position)
)


@dataclass(frozen=True)
class Schedule:
    """One participant's trials, in order."""

    assignment_id: int
    version: Version
    mode: Mode
    seed: int
    trial_ids: list[int]
    trials: list[Trial]
    practice: int  # how many of the first trials are practice

    @property
    def design(self) -> Design:
        return self.version.design

    @property
    def idle_limit(self) -> timedelta:
        return timedelta(minutes=self.design.idle_minutes)

    @cached_property
    def screens(self) -> list[Screen]:
        design = self.design.as_met(trial.condition for trial in self.trials)
        return screens_of(design, self.practice, self.seed)

    def trial(self, position: int) -> Trial:
        if not 0 <= position < len(self.trials):
            raise NotFoundError(f"There is no trial {position}")
        return self.trials[position]


class ScheduleCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._by_token: TTLCache[str, Schedule] = TTLCache(
            TRIALS_IN_MEMORY,
            SECONDS_IN_MEMORY,
            getsizeof=lambda schedule: len(schedule.trials) + SCHEDULE_IN_TRIALS,
        )
        # By version: once a study is deleted, a stimulus may be corrected or its id used again.
        self._stimuli: dict[int, dict[int, Stimulus]] = {}
        self._offers = cache(self._read_offers)
        self._trial = lru_cache(50_000)(self._make_trial)  # shared by all who have that cell

    async def get(self, token: str) -> Schedule:
        if (schedule := self._by_token.get(token)) is None:
            schedule = self._by_token[token] = await to_thread(self.load, token)
        return schedule

    def load(self, token: str) -> Schedule:
        with self._database.read() as connection:
            own = connection.execute(_ASSIGNMENT, {"token": token}).first()
            if own is None or not (rows := connection.execute(_TRIALS, {"own": own.id}).all()):
                raise NotFoundError(UNKNOWN_LINK)
            trial_ids, stimulus_ids, conditions, practice = zip(*rows, strict=True)
            stimuli = self._stimuli.setdefault(own.version_id, {})
            unread = [id_ for id_ in stimulus_ids if id_ not in stimuli]
            stimuli.update(stimuli_by_id(connection, unread))
        version = frozen_version(self._database, own.version_id)
        offers = self._offers(own.version_id)

        def trial(stimulus_id: int, condition_id: int) -> Trial:
            stimulus, condition = stimuli[stimulus_id], version.design.condition(condition_id)
            offered = offers.options(stimulus, condition, own.seed)
            return self._trial(version.id, stimulus_id, condition_id, offered)

        return Schedule(
            assignment_id=own.id,
            version=version,
            mode=Mode(own.mode),
            seed=own.seed,
            trial_ids=list(trial_ids),
            trials=list(map(trial, stimulus_ids, conditions)),
            practice=sum(practice),
        )

    def _make_trial(
        self, version_id: int, stimulus_id: int, condition_id: int, offered: tuple[str, ...]
    ) -> Trial:
        design = frozen_version(self._database, version_id).design
        stimulus = self._stimuli[version_id][stimulus_id]
        return Trial(design, stimulus, design.condition(condition_id), offered)

    def _read_offers(self, version_id: int) -> Offers:
        version = frozen_version(self._database, version_id)
        with self._database.read() as connection:
            return Offers(connection, version)
