"""The options that each stimulus is given. They follow from a version's seed and stimuli."""

from functools import cache

from sqlalchemy import Connection

from app.records.studies import Version, plan_stimuli, stimuli_by_id
from app.tasks.factors import Condition
from app.tasks.stimulus import Stimulus
from flaplab.choices import OptionPool, reordered


class Offers:
    """A stimulus has the same options for everybody, so comparing two people's shows nothing."""

    def __init__(self, connection: Connection, version: Version) -> None:
        self._seed, self._practice_ids = version.design.seed, set(version.practice_ids)
        self._drawn = cache(self._draw)
        if version.design.choice_conditions:
            main = [
                each.category or "" for each in plan_stimuli(connection, version.plan_id).values()
            ]
            practice = stimuli_by_id(connection, version.practice_ids).values()
            self._main = OptionPool(main)
            self._with_practice = OptionPool([*main, *(each.category or "" for each in practice)])

    def options(
        self, stimulus: Stimulus, condition: Condition, person_seed: int | None = None
    ) -> tuple[str, ...]:
        """None for a typed answer. Each person has them in an order of their own."""
        if not condition.response.is_choice:
            return ()
        pool = self._with_practice if stimulus.id in self._practice_ids else self._main
        if (count := condition.response.count) is None:
            return pool.names
        options = self._drawn(pool, stimulus.name, stimulus.category or "", count)
        if person_seed is None:
            return options
        return reordered(options, f"order {person_seed} {stimulus.name}")

    def _draw(self, pool: OptionPool, name: str, category: str, count: int) -> tuple[str, ...]:
        # By its name, since a stimulus has another id in another installation.
        return pool.draw(category, count, f"options {self._seed} {name}")
