from typing import Annotated

import typer

from app.cli.database import open_database
from app.memory import importing

cli = typer.Typer()

Host = Annotated[str, typer.Option(help="Use 0.0.0.0 to let other machines in.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]
WithWorker = Annotated[bool, typer.Option(help="Run a worker for the models too.")]

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


def configured_address() -> str:
    """Where commands that print links take the server to be."""
    from app.settings import Settings

    settings = Settings()
    if settings.public_url:
        return settings.public_url
    if settings.address_file.exists():
        return settings.address_file.read_text(encoding="utf-8")
    return f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


@cli.command()
def serve(host: Host = DEFAULT_HOST, port: Port = DEFAULT_PORT, worker: WithWorker = True) -> None:
    """Start the server."""
    with importing():
        from app.web.processes import for_live

        for_live.preload("app.results.live")  # while the server is still starting too
        from app.accounts.service import first_run_path
        from app.server import serving

    database = open_database()

    def announce(address: str) -> None:
        typer.echo(f"Flaplab is at {address}")
        if path := first_run_path(database):
            typer.echo(f"Choose the admin's password at {address}{path}")

    serving.serve(database, host=host, port=port, worker=worker, announce=announce)


@cli.command()
def worker(
    once: Annotated[bool, typer.Option("--once", help="Stop when nothing is left to do.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only say if one is running.")] = False,
    until_input_ends: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run the models on every study, on a GPU if there is one."""
    import os

    from app.logs import start_logging
    from app.records.workers import worker_is_alive
    from app.worker.process import Worker
    from app.worker.supervisor import exit_when_input_ends

    if check:
        with open_database().read() as connection:
            alive = worker_is_alive(connection)
        typer.echo("A worker is running." if alive else "No worker is running.")
        raise typer.Exit(0 if alive else 1)
    if until_input_ends:
        exit_when_input_ends()
    if hasattr(os, "nice"):
        os.nice(10)  # participants come first
    # Spinning threads would take the cores that a busy server needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    start_logging()
    database = open_database()
    running = Worker(database)
    if once:
        typer.echo(f"Ran {running.catch_up():,} jobs on {database.url}.")
    else:
        typer.echo("The worker is running.")
        running.serve()
