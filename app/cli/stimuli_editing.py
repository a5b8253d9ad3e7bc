"""flaplab stimuli list, drop, restore, correct and delete"""

from contextlib import closing
from typing import Annotated

import typer

from app.cli.database import open_database
from app.cli.stimuli import SetName
from app.cli.terminal import print_columns
from flaplab.errors import InputError

cli = typer.Typer()

StimulusNames = Annotated[list[str], typer.Argument(metavar="STIMULUS...", help="Their names")]


@cli.command("list")
def list_stimuli(
    name: Annotated[str | None, typer.Argument(metavar="[SET]", help="List this set")] = None,
) -> None:
    """List the sets, or the stimuli of one."""
    from app.records.stimuli import find_set, read_stimuli
    from app.records.tables.stimuli import stimuli
    from app.stimuli.browsing import list_sets

    with closing(open_database()) as database, database.read() as connection:
        if name is not None:
            rows = read_stimuli(connection, stimuli.c.set_id == find_set(connection, name))
            print_columns(
                ("stimulus", "category", "picture", "box", "dropped"),
                *(
                    (s.name, s.category or "", s.file_name, _box_text(s.box), "yes" * s.dropped)
                    for s in rows
                ),
            )
        elif sets := list_sets(connection):
            print_columns(
                ("set", "stimuli", "photographs", "categories", "dropped", "source"),
                *(
                    (s.name, s.stimuli, s.photographs, s.categories, s.dropped, s.origin["source"])
                    for s in sets
                ),
            )
        else:
            typer.echo("There are no sets yet. `flaplab stimuli import` or `fetch` makes one.")


@cli.command()
def drop(name: SetName, stimuli: StimulusNames) -> None:
    """Leave stimuli out of studies launched from now on. Nothing is deleted."""
    from app.stimuli.editing import set_dropped

    with closing(open_database()) as database:
        typer.echo(f"Dropped {set_dropped(database, set_name=name, names=stimuli)}.")


@cli.command()
def restore(name: SetName, stimuli: StimulusNames) -> None:
    """Bring dropped stimuli back."""
    from app.stimuli.editing import set_dropped

    with closing(open_database()) as database:
        count = set_dropped(database, set_name=name, names=stimuli, dropped=False)
    typer.echo(f"Restored {count}.")


@cli.command()
def correct(
    name: SetName,
    stimulus: Annotated[str, typer.Argument(metavar="STIMULUS", help="Its name")],
    label: Annotated[str | None, typer.Option(help="The right category")] = None,
    box: Annotated[
        str | None,
        typer.Option(metavar="X,Y,WIDTH,HEIGHT", help="The right box, in the photograph's pixels"),
    ] = None,
) -> None:
    """Correct a box or its label. Launched studies keep what they have."""
    from app.stimuli.editing import correct_stimulus
    from flaplab.annotations.boxes import checked_box

    if label is None and box is None:
        raise InputError("Give the right --label, the right --box, or both.")
    numbers = None if box is None else checked_box(box.split(","))
    with closing(open_database()) as database:
        now = correct_stimulus(database, set_name=name, name=stimulus, label=label, box=numbers)
    if now.name != stimulus:
        typer.echo(f"A study uses the set, so {stimulus} is dropped and {now.name} replaces it.")
    typer.echo(f"Stimulus {now.name}: {now.category} at {_box_text(now.box)}.")


@cli.command()
def delete(
    name: SetName, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first")] = False
) -> None:
    """Delete a set that no study uses, and the photographs that no other set has."""
    from app.stimuli.deleting import delete_set

    if not yes:
        typer.confirm(f"Delete the set {name!r} for good?", abort=True)
    with closing(open_database()) as database:
        delete_set(database, name=name)
    typer.echo(f"Deleted the set {name!r}.")


def _box_text(box: tuple[float, ...] | None) -> str:
    return ",".join(f"{number:g}" for number in box or ())
