"""A background process keeps a study's trials in memory. They must follow every change."""

from app.participation.leaving import withdraw
from app.quality.exclusion import decide
from app.records.plans import Source
from app.records.tables.studies import Mode
from app.trials.loaded import load_trials
from tests.support.databases import on_both_engines
from tests.support.studies import arrive, launch


@on_both_engines
def test_exclusions_that_cancel_out_in_the_counts_and_a_withdrawal_show_at_once(
    database, stimuli, client
):
    def counted():
        with database.snapshot() as connection:
            loaded = load_trials(database, connection, Source("study", 1, Mode.LIVE), check=False)
        trials = loaded.trials(["assignment", "excluded"])
        return set(trials.loc[trials["excluded"] == 0, "assignment"])

    def keep_only(*kept):
        for id_ in ids:
            decide(database, id_, excluded=id_ not in kept, reason="slow", actor="me")

    study = launch(database, trials=1)
    people = [arrive(client, database, study) for _ in range(4)]
    for person in people:
        person.play()
    a, b, c, d = ids = [person.schedule.assignment_id for person in people]
    keep_only(a, d)
    assert counted() == {a, d}
    keep_only(b, c)
    assert counted() == {b, c}
    withdraw(database, b)
    assert counted() == {c}
