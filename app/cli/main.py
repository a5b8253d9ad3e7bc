"""Gathers the commands: each module of this package that has a `cli` adds its own."""

import sys

import typer

from app.cli.file_options import encoding_named_by
from app.resources import import_modules
from flaplab.errors import InputError


def build_cli() -> typer.Typer:
    root = typer.Typer(
        help="Run scene-context studies on people and models.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in import_modules("cli/[!_]*.py"):
        if hasattr(module, "cli"):
            root.add_typer(module.cli)
    return root


def main() -> None:
    try:
        with encoding_named_by("--encoding"):
            build_cli()(prog_name="flaplab")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        from sqlalchemy.exc import OperationalError  # too slow an import for --help

        if not isinstance(error, OperationalError):
            raise
        sys.exit(f"Error: The database failed: {error.orig}")
