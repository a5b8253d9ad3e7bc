from typing import Annotated

import typer

from app.cli.database import open_database
from app.cli.export import Data, WhichData, record_and_advise
from app.cli.out_folder import Out, Overwrite, out_folder
from app.cli.study import StudyName
from app.memory import importing

cli = typer.Typer()


@cli.command()
def report(
    study: StudyName,
    out: Out,
    mode: WhichData = Data.LIVE,
    plan: Annotated[int | None, typer.Option(min=1, help="By default, the current one.")] = None,
    condition: Annotated[
        list[int] | None, typer.Option(help="Only this click budget or exposure. Repeatable.")
    ] = None,
    category: Annotated[list[str] | None, typer.Option(help="Only this one. Repeatable.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="Only this one. Repeatable.")] = None,
    include_excluded: Annotated[
        bool, typer.Option("--include-excluded", help="Count excluded participants too.")
    ] = False,
    completed_only: Annotated[
        bool, typer.Option("--completed-only", help="Count only those who finished.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write report.html, results.json, a methods paragraph, and each figure with its table."""
    with importing():
        from rich.console import Console

        from app.records.plans import plans_of
        from app.records.studies import find_study
        from app.records.tables.studies import Mode
        from app.results.filters import Filters
        from app.results.reporting import write_report

    database = open_database()
    filters = Filters(
        tuple(condition or ()),
        tuple(category or ()),
        tuple(model or ()),
        include_excluded,
        completed_only,
    )
    with (
        out_folder(out, "report", overwrite=overwrite) as folder,
        Console(stderr=True).status("Reporting") as status,
    ):
        write_report(
            database,
            name=study,
            folder=folder,
            mode=Mode(mode),
            plan=plan,
            filters=filters,
            progress=status.update,
        )
    typer.echo(f"Wrote {out / 'report.html'}, with results.json and figures beside it")
    record_and_advise(database, study, mode, f"exported the {mode} data: report")
    with database.read() as connection:
        found = find_study(connection, study)
        plans = len(plans_of(connection, found.id))
    if not found.design.task_type.has_target:
        typer.echo(
            "Note: this has the mean ratings. For reliability and the fitted models, run\n"
            f'  flaplab expectations fit --study "{study}" --mode {mode} --out model',
            err=True,
        )
    if plan is None and plans > 1:
        typer.echo(
            f"Note: this is the current one of {plans} plans. --plan picks another.", err=True
        )
