"""How many trials a model's next job holds, and when a model is given up."""

from collections import Counter

from app.records.backlog import Player
from app.worker.interface import Job, Outcome

# A job doubles or halves until it takes about a second: long enough to fill a GPU, and short
# enough for a person's trial not to wait.
FEWEST_TRIALS, MOST_TRIALS = 4, 128
QUICK_SECONDS, SLOW_SECONDS = 0.5, 2
FRAME_PIXELS = 400 * 400  # a trial with a larger frame counts as several
MOST_STOPS = 3


class Pacing:
    def __init__(self) -> None:
        self._sizes: dict[str, int] = {}
        self._stops: Counter[str] = Counter()  # since the scope's last success

    def is_doubtful(self, scope: str) -> bool:
        return self._stops[scope] > 0

    def is_given_up(self, scope: str) -> bool:
        return self._stops[scope] >= MOST_STOPS

    def job_size(self, player: Player) -> int:
        if self.is_doubtful(player.scope):
            return 1
        if (chat := player.pin.chat) and chat.endpoint:
            return 2 * chat.parallel
        pixels = max(each.width * each.height for each in player.version.design.viewings)
        size = self._sizes.get(player.scope, FEWEST_TRIALS)
        return max(1, size * FRAME_PIXELS // max(pixels, FRAME_PIXELS))

    def learn(self, job: Job, outcome: Outcome) -> None:
        size = self._sizes.get(job.scope, FEWEST_TRIALS)
        if outcome.stopped:
            self._stops[job.scope] += 1
        elif not outcome.failure:
            del self._stops[job.scope]
        if outcome.failure or outcome.seconds > SLOW_SECONDS:
            self._sizes[job.scope] = max(size // 2, FEWEST_TRIALS)
        elif outcome.seconds < QUICK_SECONDS and job.trials >= size:
            self._sizes[job.scope] = min(size * 2, MOST_TRIALS)
