"""What the builder's pickers offer."""

from app.accounts.credentials import User
from app.accounts.guards import visible_to
from app.database.connection import Database
from app.records.studies import Study, read_studies
from app.stimuli.browsing import SetSummary, list_sets
from flaplab.cards import available_cards
from flaplab.phrases import counted


def picker_choices(
    database: Database, user: User, edited: Study | None
) -> dict[str, list[tuple[str, str]]]:
    """(value, label) pairs for each kind of `app.tasks.sections.picker`."""
    with database.read() as connection:
        sets = list_sets(connection)
        visible = read_studies(connection, visible_to(user))
    others = [study for study in visible if not edited or study.id != edited.id]
    cards = available_cards(database.settings.models_folder)
    return {
        "sets": [(each.name, _describe(each)) for each in sets],
        "models": [(name, f"{name} · {card.title}") for name, card in cards.items()],
        "studies": [(study.name, study.name) for study in others],
        "naming studies": [
            (study.name, f"{study.name} · of {study.design.stimuli}")
            for study in others
            if study.design.task_type.gives_names
        ],
    }


def _describe(each: SetSummary) -> str:
    if not each.categories:
        return f"{each.name} · {counted(each.stimuli, 'scene')}"
    targets, photographs = counted(each.stimuli, "target"), counted(each.photographs, "photograph")
    return f"{each.name} · {targets} in {photographs}"
