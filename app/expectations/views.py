"""The Expectations tab's parts and pictures. These run in a helper process."""

import hashlib
from typing import Any

from markupsafe import Markup
from starlette.datastructures import URL

from app.database.connection import Database
from app.expectations.current import Standing, last_standing, standing_of
from app.expectations.steps import Step
from app.records.plans import Source
from app.web.pages import templates
from app.web.paging import Pages
from flaplab.errors import NotFoundError
from flaplab.expectations import galleries, overlay, report

TILES_ON_A_PAGE = 24


def live(database: Database, *, source: Source, page: int) -> dict[str, str]:
    """The HTML of each part that follows the ratings, by the id of its element."""
    standing = standing_of(database, source, check=None)
    if "reliability" not in standing.drawn:
        standing.drawn["reliability"] = _reliability(standing)
    if page not in standing.drawn:
        standing.drawn[page] = _rated_scenes(standing, page)
    return {"reliability": standing.drawn["reliability"], "scenes": standing.drawn[page]}


def findings(database: Database, *, source: Source, step: Step, page: int) -> str:
    """What a finished run found."""
    standing = standing_of(database, source)
    if step in standing.shown and (step, page) not in standing.drawn:
        stale = standing.ratings_changed
        standing.drawn[step, page] = (
            _html("predictions", standing, **_predictions(standing, page), stale=stale)
            if step == Step.PREDICT
            else _html("findings", standing, **_tables_and_figures(standing, step), stale=stale)
        )
    return standing.drawn.get((step, page), "")


def withheld(database: Database, *, source: Source) -> str | None:
    return standing_of(database, source).withheld


def results(database: Database, *, source: Source, step: Step | None) -> dict[str, Any]:
    """Without a step, the reliability of the ratings as they are now."""
    standing = standing_of(database, source)
    return standing.results(step) if step else standing.reliability


def scene(database: Database, *, source: Source, stimulus: str) -> dict[str, Any]:
    standing = standing_of(database, source)
    layers = standing.rated.layers(stimulus)
    if not layers["ratings"]:
        raise NotFoundError(f"Nobody has rated {stimulus!r}.")
    return {"simulated": standing.ratings.observer == "simulated", **layers}


def rated_picture(
    database: Database, *, source: Source, stimulus: str, category: str, side: int, fresh: bool
) -> bytes:
    standing = (standing_of if fresh else last_standing)(database, source)
    found = next((each for each in standing.scenes if each.name == stimulus), None)
    if not found or category not in standing.ratings.categories:
        raise NotFoundError(f"Nobody has rated {category!r} in {stimulus!r}.")
    return standing.rated.draw(found.open(), stimulus, category, side)


def predicted_picture(
    database: Database, *, source: Source, stimulus: str, side: int, fresh: bool
) -> bytes:
    standing = (standing_of if fresh else last_standing)(database, source)
    found = standing.scenes_of(Step.PREDICT).get(stimulus)
    for tile in galleries.predicted_tiles(
        standing.results(Step.PREDICT), [found] if found else [], side
    ):
        return tile.jpeg
    raise NotFoundError(f"There is no prediction for {stimulus!r}.")


def _reliability(standing: Standing) -> str:
    table, part = standing.ratings.table, standing.reliability
    counts = {
        "ratings": len(table),
        "raters": table["assignment"].nunique(),
        "scenes": table["stimulus"].nunique(),
        "wanted": len(standing.scenes),
    }
    found = _section({"reliability": part}, {}) if len(table) else {}
    return _html("reliability", standing, counts=counts, notes=part["notes"], **found)


def _tables_and_figures(standing: Standing, step: Step) -> dict[str, Any]:
    name, changed = ("fit", {}) if step == Step.FIT else ("fusion", standing.changed_tiles())
    return {"run": standing.run(step), **_section({name: standing.results(step)[name]}, changed)}


def _predictions(standing: Standing, page: int) -> dict[str, Any]:
    found = standing.results(Step.FIT, Step.PREDICT)
    part, models = found["predictions"], found["fit"]["tables"]["models"]
    rated = {row["stimulus"]: row["rated"] for row in part["tables"]["predictions"]}
    used = part["channels"], "likelihood", None
    return {
        "run": standing.run(Step.PREDICT),
        "notes": part["notes"],
        "rated": rated,
        "held_out": [row for row in models if (row["model"], row["measure"], row["gap"]) == used],
        **_paged(standing, list(rated), page),
    }


def _section(results: dict[str, Any], tiles: dict[str, list[galleries.Tile]]) -> dict[str, Any]:
    return {
        "section": Markup(report.sections_html(results, tiles)),
        "figures": report.figure_names(results),
        "tables": report.table_files(results),
    }


def _rated_scenes(standing: Standing, page: int) -> str:
    means = standing.ratings.means
    cells = list(zip(means["stimulus"], means["category"], means["raters"], strict=True))
    shown = _paged(standing, cells, page)
    # In a picture's address, so that the browser fetches only those that have changed.
    plan_id = standing.choice.plan.id
    stamps = {
        name: hashlib.sha256(repr((plan_id, standing.rated.layers(name))).encode()).hexdigest()[:12]
        for name, _, _ in shown["shown"]
    }
    return _html("scenes", standing, stamps=stamps, fitted=bool(standing.shown), **shown)


def _paged(standing: Standing, items: list[Any], number: int) -> dict[str, Any]:
    pages = Pages(URL(standing.choice.link()), len(items), TILES_ON_A_PAGE, number)
    return {"pages": pages, "shown": items[pages.start : pages.stop]}


def _html(part: str, standing: Standing, **values: Any) -> str:
    template = templates.get_template(f"expectations/parts/{part}.html")
    return template.render(values, choice=standing.choice, key=overlay.KEY)
