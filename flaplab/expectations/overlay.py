"""A scene with its raters' boxes, their mean and a model's prediction drawn over it."""

import io
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from flaplab.expectations.rating_figures import COLOURS
from flaplab.figures.fonts import font_file

# Rows of ratings, of their means or of predictions.
Rows = Iterable[Mapping[str, Any]]
KEY = "Thin boxes are raters’, a thick box is their mean, and corners mark the prediction."
MODEL_KEY = "An oval fills the box of a model that rated the scene."
MODEL_COLOURS = ["#FFFFFF", "#FF66CC", "#66FFCC"]
_font = cache(ImageFont.truetype)


def draw_overlay(
    picture: Image.Image,
    categories: Sequence[str],
    *,
    simulated: bool,
    ratings: Rows = (),
    means: Rows = (),
    predictions: Rows = (),
    models: Rows = (),
    side: int = 640,
) -> bytes:
    """A JPEG, `side` pixels at its longest, with each category's likelihoods written under it."""
    scene = ImageOps.contain(picture, (side, side))
    colours = {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(categories)}
    pen, thick = ImageDraw.Draw(scene), max(2, side // 90)
    words: dict[str, list[str]] = {name: [] for name in categories}
    for row in ratings:
        if box := _pixels(row, scene.size):
            pen.rectangle(box, outline=colours[row["category"]])
    for kind, rows in (("rated", means), ("predicted", predictions)):
        for row in rows:
            likelihood = "-" if row["likelihood"] is None else f"{row['likelihood']:.2f}"
            words[row["category"]].append(f"{kind} {likelihood}")
            if box := _pixels(row, scene.size):
                for colour, width in (("black", thick + 2), (colours[row["category"]], thick)):
                    for line in _outline(box, 0.5 if kind == "rated" else 0.25):
                        pen.line(line, colour, width, "curve")

    lines = [(f"{name}: {', '.join(said)}", colours[name]) for name, said in words.items() if said]
    for row in models:
        colour = MODEL_COLOURS[row["number"] % len(MODEL_COLOURS)]
        lines.append((f"{row['observer']}: {row['likelihood']:.2f}", colour))
        if box := _pixels(row, scene.size):
            pen.ellipse(box, outline=colour, width=thick)
    if simulated:
        lines.append(("SIMULATED RATERS", "#FF9955"))
    size = max(12, side // 40)
    page = Image.new("RGB", (side, scene.height + (size + 3) * len(lines) + 4))
    page.paste(scene, ((side - scene.width) // 2, 0))
    for index, (text, colour) in enumerate(lines):
        font = _font(font_file(text), size)
        ImageDraw.Draw(page).text((4, scene.height + 2 + (size + 3) * index), text, colour, font)
    file = io.BytesIO()
    page.save(file, "JPEG", quality=75)
    return file.getvalue()


def _pixels(row: Mapping[str, Any], size: tuple[int, int]) -> list[float] | None:
    """Left, top, right and bottom. A place that has no size becomes a small square."""
    if row["x"] is None or row["y"] is None:
        return None
    x, y = row["x"] * size[0], row["y"] * size[1]
    across, down = (row["width"] or 0.02) * size[0] / 2, (row["height"] or 0.02) * size[1] / 2
    return [x - across, y - down, x + across, y + down]


def _outline(box: Sequence[float], share: float) -> list[list[tuple[float, float]]]:
    """Four corners whose arms are this share of each side."""
    left, top, right, bottom = box
    return [
        [(x + share * (other_x - x), y), (x, y), (x, y + share * (other_y - y))]
        for x, other_x in ((left, right), (right, left))
        for y, other_y in ((top, bottom), (bottom, top))
    ]
