from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.database import open_database
from app.cli.out_folder import Out, Overwrite, out_folder
from app.cli.study import StudyName
from app.exports.formats import Format
from app.memory import importing

if TYPE_CHECKING:
    from app.database.connection import Database

cli = typer.Typer()


class Data(StrEnum):
    LIVE = "live"
    PILOT = "pilot"
    SIMULATED = "simulated"


WhichData = Annotated[Data, typer.Option(case_sensitive=False, help="They are never mixed.")]


@cli.command()
def export(
    study: StudyName,
    out: Out,
    mode: WhichData = Data.LIVE,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.CSV,
    plan: Annotated[int | None, typer.Option(min=1, help="Only this plan's data.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a study's trials, clicks, ratings and assignments, with a codebook."""
    with importing():
        from rich.console import Console

        from app.exports.exporting import export_study
        from app.records.tables.studies import Mode

    database = open_database()
    with (
        out_folder(out, format, overwrite=overwrite) as folder,
        Console(stderr=True).status("Exporting") as status,
    ):
        counts = export_study(
            database,
            name=study,
            folder=folder,
            mode=Mode(mode),
            format=format,
            plan=plan,
            progress=lambda sheet, rows: status.update(f"Exporting {sheet}: {rows:,} rows"),
        )
    typer.echo(f"Wrote the {mode} data of {study} to {out}")
    for sheet, rows in counts.items():
        typer.echo(f"  {sheet + ':':<13}{rows:>10,} rows")
    record_and_advise(database, study, mode, f"exported the {mode} data as {format}")


def record_and_advise(database: "Database", name: str, mode: Data, action: str) -> None:
    """Write the audit log, and say so if the answers are all in another mode."""
    from app.accounts.audit import COMMAND_LINE, audit
    from app.records.plans import modes_with_answers
    from app.records.studies import find_study

    with database.read() as connection:
        study_id = find_study(connection, name).id
        answered = modes_with_answers(connection, study_id)
    with database.write() as connection:
        audit(connection, COMMAND_LINE, action, study_id=study_id)
    if mode not in answered:
        others = "".join(f" There are {other} answers: add --mode {other}." for other in answered)
        typer.echo(f"Note: there are no {mode} answers yet.{others}", err=True)
