"""Images and text as pixels, made on a thread of their own before they are needed."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gazelab.experiment.displays.changed_files import check_unchanged
from gazelab.experiment.screens.drawables import Drawable, Picture, Text
from gazelab.experiment.screens.typesetting import typeset
from gazelab.experiment.screens.views import View, stimuli_in
from gazelab.stimuli.images import read_rgb

MOST_PIXELS = 128_000_000
"""What is held at once: 512 MB, or 60 images of 1920 x 1080."""
_TEXT_PIXELS = 500_000
"""What a view's words are reckoned to take."""


@dataclass(eq=False)
class Bitmap:
    """Drawn pixel for pixel, so that no driver's filter has a say."""

    left_px: int
    top_px: int
    width_px: int
    height_px: int
    rgba: NDArray[np.uint8] | None
    """None once the graphics card has all of it."""
    texture: int = 0
    rows_sent: int = 0
    stretched_px: tuple[int, int] | None = None
    """The size that it is drawn at, for a clip on the operator's screen alone."""


Bitmaps = dict[Drawable, Bitmap]


def bitmap_of(shape: Picture | Text) -> Bitmap:
    if isinstance(shape, Text):
        image, left_px, top_px = typeset(shape)
    else:
        size_px = max(1, round(shape.width)), max(1, round(shape.height))
        image = Image.fromarray(read_rgb(shape.path)).resize(size_px, Image.Resampling.LANCZOS)
        check_unchanged(shape.path, shape.sha256)
        left_px, top_px = round(shape.x), round(shape.y)
    return Bitmap(left_px, top_px, *image.size, np.asarray(image.convert("RGBA")))


class Preloader:
    """Holds the bitmaps of the next views, as many as `most_pixels` allows."""

    def __init__(
        self, shapes_of: Callable[[View], Sequence[Drawable]], most_pixels: int = MOST_PIXELS
    ) -> None:
        self._shapes_of, self._most_pixels = shapes_of, most_pixels
        self._worker = ThreadPoolExecutor(1, "preloader")
        self._loads: dict[View, Future[Bitmaps]] = {}

    def want(self, views: Sequence[View]) -> None:
        """Let go of all others."""
        held, self._loads, pixels = self._loads, {}, 0.0
        for view in dict.fromkeys(views):
            rects = (stimulus.rect for stimulus in stimuli_in(view) if stimulus.timing is None)
            pixels += _TEXT_PIXELS + sum(rect.width_px * rect.height_px for rect in rects)
            if pixels > self._most_pixels and self._loads:
                break
            load = held.pop(view) if view in held else self._worker.submit(self._load, view)
            self._loads[view] = load
        for load in held.values():
            load.cancel()

    def is_ready(self, view: View) -> bool:
        """Also for a view that there is no room for, since waiting would not help."""
        load = self._loads.get(view)
        return not load or (load.done() and all(b.rgba is None for b in _loaded(load).values()))

    def bitmaps(self, view: View) -> Bitmaps:
        """None for a view that failed to load. Drawing it then raises, in its own trial."""
        load = self._loads.get(view)
        return _loaded(load) if load else {}

    def unsent(self) -> Iterator[Bitmap]:
        """Those that the graphics card lacks, the most urgent first."""
        for load in self._loads.values():
            yield from (each for each in _loaded(load).values() if each.rgba is not None)

    def close(self) -> None:
        self._loads = {}
        self._worker.shutdown(cancel_futures=True)

    def _load(self, view: View) -> Bitmaps:
        shapes = self._shapes_of(view)
        return {each: bitmap_of(each) for each in shapes if isinstance(each, Picture | Text)}


def _loaded(load: Future[Bitmaps]) -> Bitmaps:
    return load.result() if load.done() and not load.exception() else {}
