"""flaplab stimuli import, fetch, scenes and render"""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.database import open_database
from app.cli.file_options import DrawnOn, Encoding
from app.cli.out_folder import Out, Overwrite, out_folder
from app.cli.terminal import progress_bars
from flaplab.errors import InputError

if TYPE_CHECKING:
    from app.stimuli.report import ImportReport

cli = typer.Typer()

SetName = Annotated[str, typer.Argument(metavar="SET", help="The set's name")]
Seed = Annotated[int, typer.Option(help="The same seed draws the same sample")]
IMAGES = typer.Option(metavar="DIR", help="The folder of the pictures")
PER_CATEGORY = typer.Option(
    metavar="N", min=1, help="Draw this many targets of each category, one a photograph"
)


@cli.command("import")
def import_set(
    name: SetName,
    annotations: Annotated[
        Path,
        typer.Argument(help="A COCO file, a table of boxes, or a zip of one with its pictures"),
    ],
    images: Annotated[Path | None, IMAGES] = None,
    boxes: Annotated[
        str | None, typer.Option(metavar="FILE", help="In a zip with several, the file to read")
    ] = None,
    per_category: Annotated[int | None, PER_CATEGORY] = None,
    seed: Seed = 0,
    drawn_on: DrawnOn = None,
    encoding: Encoding = None,
) -> None:
    """Make a set from labelled boxes: every usable one, or a balanced sample."""
    from app.stimuli.archives import import_archive
    from app.stimuli.importing import import_boxes

    options = {"name": name, "per_category": per_category, "seed": seed}
    options |= {"drawn_on": drawn_on, "encoding": encoding}
    if annotations.suffix.lower() == ".zip":
        if images:
            raise InputError("A zip brings its own pictures: leave out --images, or unpack it.")
        _make_set(import_archive, archive=annotations, annotations=boxes, **options)
    elif boxes:
        raise InputError("--boxes names a file inside a zip, and this is no zip.")
    elif images:
        _make_set(import_boxes, annotations=annotations, images=images, **options)
    else:
        raise InputError("Name the folder of the pictures with --images.")


@cli.command()
def fetch(
    name: SetName = "coco",
    per_category: Annotated[int, PER_CATEGORY] = 8,
    seed: Seed = 0,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror of images.cocodataset.org")
    ] = None,
) -> None:
    """Draw a set from MS-COCO's val2017, downloading only what it needs. It can be resumed."""
    from app.stimuli.fetching import fetch_coco_set

    _make_set(fetch_coco_set, name=name, per_category=per_category, seed=seed, base_url=base_url)


@cli.command()
def scenes(
    name: SetName,
    images: Annotated[Path, IMAGES],
    annotations: Annotated[
        Path | None, typer.Argument(help="A COCO file or table of boxes; without it, the folder")
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CATEGORY", help="What scenes must lack; repeatable", show_default="car, person"
        ),
    ] = None,
    count: Annotated[int | None, typer.Option(metavar="N", min=1, help="Draw this many")] = None,
    seed: Seed = 0,
    encoding: Encoding = None,
) -> None:
    """Make a set of whole scenes for an expectation study."""
    from app.stimuli.scenes import import_scenes

    _make_set(
        import_scenes,
        name=name,
        images=images,
        annotations=annotations,
        without=without or None,
        count=count,
        seed=seed,
        encoding=encoding,
    )
    if not annotations:
        typer.echo("With no annotations, nothing checked what the scenes lack: look through them.")


@cli.command()
def render(
    name: SetName,
    out: Out,
    click: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="Reveal a circle here, in frame pixels; repeatable"),
    ] = None,
    more_clicks: Annotated[
        list[str] | None, typer.Argument(hidden=True, metavar="[X,Y ...]")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a PNG for each stimulus, as an observer sees it."""
    from app.stimuli.previews import render_set
    from flaplab.geometry import Point

    clicks = []
    for text in [*(click or ()), *(more_clicks or ())]:  # `--click 1,2 3,4` is two clicks
        try:
            x, y = map(int, text.split(","))
        except ValueError:
            raise InputError(f"A click is two whole numbers, like 200,150, not {text!r}.") from None
        clicks.append(Point(x, y))
    with (
        out_folder(out, "render", overwrite=overwrite) as folder,
        closing(open_database()) as database,
        progress_bars() as progress,
    ):
        count = render_set(database, name=name, folder=folder, clicks=clicks, progress=progress)
    typer.echo(f"Wrote {count:,} pictures to {out}.")


def _make_set(service: Callable[..., "ImportReport"], **options: object) -> None:
    from app.accounts.audit import COMMAND_LINE, audit

    with closing(open_database()) as database, progress_bars() as progress:
        report = service(database, progress=progress, **options)
        with database.write() as connection:
            audit(connection, COMMAND_LINE, report.audit_entry)
    typer.echo("\n".join(report.lines()))
