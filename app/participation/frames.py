"""Renders each stimulus once, and keeps the result on disk."""

import hashlib
import mmap
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image

from app.caching import keep_file
from app.database.connection import Database
from app.stimuli.records import Stimulus, load_photograph
from flaplab.geometry import Box, Viewing
from flaplab.pictures import encode_png
from flaplab.rendering import Pixels, Scene, fit_frame, render_scene


class NotRenderedError(Exception):
    """For those who cannot wait for rendering."""


class Frames:
    """A file that is missing is made again, unless `kept_only`."""

    def __init__(self, database: Database, *, kept_only: bool = False) -> None:
        self._database = database
        self._kept_only = kept_only
        self._folder = database.settings.cache_folder / "frames"

    def scene(self, stimulus: Stimulus, viewing: Viewing) -> Scene:
        assert stimulus.box is not None
        path = self._folder / f"{_recipe(stimulus.picture, stimulus.box, viewing)}.rgb"
        width, height = viewing.frame_size(stimulus.size)
        try:
            # A click reads only its own rows, and the system decides what stays in memory.
            with path.open("rb", buffering=0) as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            sharp = np.frombuffer(mapped, np.uint8).reshape(height, width, 3)
        except (OSError, ValueError):
            if self._kept_only:
                raise NotRenderedError from None
            sharp = render_scene(self._photograph(stimulus), stimulus.box, viewing).sharp
            keep_file(path, sharp.tobytes())
        return Scene(sharp, viewing.flap(stimulus.box, stimulus.size), viewing)

    def flapped_png(self, stimulus: Stimulus, viewing: Viewing) -> bytes:
        """Sharp, with the flap."""
        return self._png("flapped", stimulus, viewing, lambda: self.scene(stimulus, viewing).sharp)

    def blurred_png(self, stimulus: Stimulus, viewing: Viewing) -> bytes:
        return self._png(
            "blurred", stimulus, viewing, lambda: self.scene(stimulus, viewing).blurred
        )

    def lifted_png(self, stimulus: Stimulus, viewing: Viewing) -> bytes:
        """Sharp, with nothing hidden."""
        return self._png(
            "lifted", stimulus, viewing, lambda: fit_frame(self._photograph(stimulus), viewing)
        )

    def _photograph(self, stimulus: Stimulus) -> Image.Image:
        with self._database.read() as connection:
            return load_photograph(connection, stimulus.picture)

    def _png(
        self, kind: str, stimulus: Stimulus, viewing: Viewing, render: Callable[[], Pixels]
    ) -> bytes:
        path = self._folder / f"{_recipe(stimulus.picture, stimulus.box, viewing)}.{kind}.png"
        with suppress(OSError):
            return path.read_bytes()
        if self._kept_only:
            raise NotRenderedError
        content = encode_png(render())
        keep_file(path, content)
        return content


@lru_cache(20_000)
def _recipe(picture: str, box: Box | None, viewing: Viewing) -> str:
    return hashlib.sha256(f"{picture} {box} {viewing.model_dump_json()}".encode()).hexdigest()[:32]
