from typing import Annotated
from urllib.parse import urlencode

import typer

from app.cli.database import open_database
from app.cli.serve import DEFAULT_HOST, DEFAULT_PORT, Host, Port
from app.cli.terminal import progress_bars

cli = typer.Typer()


@cli.command()
def demo(
    coco: Annotated[
        bool, typer.Option("--coco", help="Download MS-COCO photographs, and play on those.")
    ] = False,
    coco_url: Annotated[str | None, typer.Option(help="A mirror of COCO's host.")] = None,
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
) -> None:
    """Start a small study that you can play against ClickNet."""

    from app.accounts.service import first_run_path
    from app.records.studies import link_paths
    from app.records.tables.studies import Mode
    from app.server import serving
    from app.studies.demo import prepare_demo
    from app.web.pages import study_path

    database = open_database()
    with progress_bars() as progress:
        study = prepare_demo(database, coco=coco, coco_url=coco_url, progress=progress)

    def announce(address: str) -> None:
        with database.read() as connection:
            play = link_paths(connection, study.id)[Mode.LIVE]
        dashboard = study_path(study.name)
        if welcome := first_run_path(database):
            dashboard = f"{welcome}?{urlencode({'next': dashboard}, safe='/')}"
        typer.echo(f"\n  Play:      {address}{play}\n  Dashboard: {address}{dashboard}\n")
        typer.echo("Press Ctrl+C to stop.")

    serving.serve(database, host=host, port=port, worker=True, announce=announce)
