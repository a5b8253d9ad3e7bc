"""What a study will send to endpoints, so that it can be read before launch."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from app.records.backlog import Player, players_of
from app.records.studies import Study
from app.records.tables.worker import calls
from flaplab.chat.counting import calls_in_a_play
from flaplab.phrases import counted


def endpoint_notes(connection: Connection, study: Study, stimuli: int) -> Iterator[str]:
    total = 0
    for player in players_of(study.version):
        if (chat := player.pin.chat) and chat.endpoint:
            own, replayed = stimuli * _calls_a_stimulus(player), _replays(player)
            total += own + replayed
            parts = [f"{own:,} to play by itself", f"{replayed:,} to follow participants"]
            split = f" ({' and '.join(parts)})" if own and replayed else ""
            yield (
                f"{player.model} sends this study's pictures and instructions to {chat.endpoint}, "
                f"in up to {counted(own + replayed, 'call')}{split}."
            ) + (" Each pilot, simulated or drop-out's trial adds one." if replayed else "")
    if total:
        made = connection.scalar(select(calls.c.made).filter_by(study_id=study.id)) or 0
        cap = study.design.max_calls
        short = " That is too few for the models to finish." if cap < total else ""
        yield f"Calls to endpoints stop at {cap:,} (max_calls).{short} Made so far: {made:,}."


def _calls_a_stimulus(player: Player) -> int:
    design, card = player.version.design, player.pin.frozen_card
    if card is None or not player.pin.plays_alone:
        return 0
    if to_rate := design.task_type.to_rate(design):
        return len(to_rate) * len(design.variants)
    budgets = ([each.budget or 0 for each in served] for served in design.variants.values())
    return sum(calls_in_a_play(card, each) for each in budgets)


def _replays(player: Player) -> int:
    design = player.version.design
    return design.participants * design.trials if player.pin.replays else 0
