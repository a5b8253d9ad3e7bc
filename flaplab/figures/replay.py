"""Trials of one stimulus, replayed click by click (the paper's Fig. 4)."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from flaplab.analysis.conditions import level_name
from flaplab.figures.canvas import add_notes
from flaplab.figures.scenes import glowing, outline_flap
from flaplab.figures.style import label, plain
from flaplab.observers import Play
from flaplab.rendering import Pixels, Scene

_TILE_INCHES, _GAP_INCHES, _TITLE_INCHES, _NAME_INCHES = 1.35, 0.06, 0.24, 0.42
_ONE_PERSON = {"human": "A participant", "simulated": "A simulated\nparticipant"}


def replay_figure(
    scene: Scene,
    plays: Mapping[str, Play],
    titles: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
) -> Figure:
    """A row for each observer and a column for each click, with a model's attention under it.

    Guesses are aligned with the last click, so a person's `Play` holds just their answer.
    """
    steps = max([1, *(len(play.clicks) for play in plays.values())])
    rows = sum(1 if play.attention is None else 2 for play in plays.values())
    sheet = _Sheet(scene, rows, steps)
    for observer, play in plays.items():
        sheet.start_row(_ONE_PERSON.get(observer) or label(observer, titles or {}))
        for done in range(1, len(play.clicks) + 1) or [0]:
            guess = len(play.guesses) - 1 - len(play.clicks) + done
            name = play.guesses[guess] if guess >= 0 else None
            said = f": {plain(name, 14)}" if name else ""
            left, top = sheet.add(
                scene.view(play.clicks[:done]), level_name("click_budget", done) + said
            )
            if done:
                x, y = play.clicks[done - 1]
                sheet.axes.plot(left + x, top + y, "o", color="#D55E00", mec="white", markersize=5)
        if play.attention is not None:
            sheet.start_row("attention before\nthe click")
            for done, attention in enumerate(play.attention[:steps]):
                sheet.add(glowing(scene.view(play.clicks[:done]), attention))
    add_notes(sheet.figure, list(notes), simulated="simulated" in plays)
    return sheet.figure


class _Sheet:
    """Pictures in rows on a single `Axes`, whose unit is the frame's pixel."""

    def __init__(self, scene: Scene, rows: int, columns: int) -> None:
        self._scene = scene
        inch = scene.size[0] / _TILE_INCHES
        self._margin, self._title = _NAME_INCHES * inch, _TITLE_INCHES * inch
        self._pitch = scene.size[0] + _GAP_INCHES * inch, scene.size[1] + self._title
        self._left, self._top = 0.0, -float(scene.size[1])
        width = max(4.5 * inch, self._margin + columns * self._pitch[0])
        height = rows * self._pitch[1]
        self.figure = Figure(figsize=(width / inch + 0.1, height / inch + 0.1))
        self.axes: Axes = self.figure.add_subplot(xlim=(0, width), ylim=(height, 0))
        self.axes.set_axis_off()

    def start_row(self, name: str) -> None:
        self._left, self._top = self._margin, self._top + self._pitch[1]
        middle = self._margin / 2, self._top + self._scene.size[1] / 2
        self.axes.text(*middle, name, rotation=90, ha="center", va="center", fontsize=8)

    def add(self, picture: Pixels, title: str = "") -> tuple[float, float]:
        """Gives the picture's top left corner."""
        (width, height), left, top = self._scene.size, self._left, self._top
        self.axes.imshow(picture, extent=(left, left + width, top + height, top), aspect="auto")
        outline_flap(self.axes, self._scene.flap, left, top)
        self.axes.text(left + width / 2, top - self._title / 4, title, ha="center", fontsize=8)
        self._left += self._pitch[0]
        return left, top
