"""What a simulated observer makes of a screen: its contrast, its light, and places to look at."""

import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from gazelab.experiment.screens.drawables import Text
from gazelab.experiment.screens.lettering import leading
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.step_screens import scale_points, step_shapes
from gazelab.experiment.screens.typesetting import wrapped
from gazelab.experiment.screens.views import (
    XY,
    Scale,
    Stimulus,
    TypedLine,
    View,
    Wording,
    stimuli_in,
)
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.stimuli.areas import plain_name
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.luminance import GREY_LUMINANCE, relative_luminance
from gazelab.study import Study

GRID = 64
"""An image's contrast is taken on a grid of this many cells a side."""
_LETTERS_PER_FIXATION = 8
_ACROSS_AREA = np.linspace(0.2, 0.8, 9), np.linspace(0, 1, 41)
"""Shares of an area's width and height: of its middle, and of all of it if the middle is a hole."""


class _Summary(NamedTuple):
    contrast: Floats
    """How far the colour in each cell strays from that around it."""
    luminance: float


@lru_cache(maxsize=1024)
def _summary(path: Path, sha256: str) -> _Summary:
    """The hash keys the cache."""
    small = Image.fromarray(read_rgb(path)).resize((4 * GRID, 4 * GRID), Image.Resampling.BOX)
    around, pixels = small.filter(ImageFilter.GaussianBlur(6)), np.asarray(small, np.float32)
    energy: Floats = ((pixels - np.asarray(around)) ** 2).reshape(GRID, 4, GRID, 12).mean((1, 3))
    contrast = energy + (0.02 * float(energy.mean()) + 1e-6)
    return _Summary(contrast, relative_luminance(np.asarray(small)))


class Appearance:
    def __init__(self, protocol: Protocol, study: Study) -> None:
        self._study, self._screen = study, protocol.screen.geometry
        self.background = float(GREY_LUMINANCE[protocol.screen.background_grey])
        self._inside: dict[tuple[str, str], list[Floats]] = {}

    def look_over(self, stimuli: Iterable[Stimulus]) -> None:
        """Take in the images beforehand, side by side, and not at their onsets."""
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._summary_of, stimuli))

    def contrast(self, stimulus: Stimulus) -> Floats:
        return self._summary_of(stimulus).contrast

    def luminance(self, view: View) -> float:
        """Of the whole screen, as a share of white. Text and dots cover too little to count."""
        light, screen = self.background, self._screen
        for each in stimuli_in(view):
            share = each.rect.width_px * each.rect.height_px / (screen.width_px * screen.height_px)
            light += min(1, share) * (self._summary_of(each).luminance - self.background)
        return max(0, light)

    def places_in(self, stimulus: Stimulus, area: str) -> list[XY]:
        """Screen positions inside the areas of this name or tag. Empty if there are none."""
        name, wanted = key = stimulus.image.scene, plain_name(area)
        scene = self._study.scenes[name]
        if key not in self._inside:
            self._inside[key] = found = []
            for region in usable_regions(self._study.stimuli_folder, name, scene)[0]:
                if not region.combined and wanted in map(plain_name, (region.name, *region.tags)):
                    corners = np.clip(np.concatenate(region.rings), 0, scene.shape[::-1])
                    for shares in _ACROSS_AREA:
                        grid = np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2)
                        places = corners.min(0) + grid * np.ptp(corners, axis=0)
                        if len(inside := places[region.distance(*places.T) <= 0]):
                            found.append(inside)
                            break
        if not self._inside[key]:
            return []
        places = np.concatenate(self._inside[key])
        x_px, y_px = stimulus.rect.to_screen_px(places[:, 0], places[:, 1], scene.shape)
        return list(zip(x_px.tolist(), y_px.tolist(), strict=True))

    def _summary_of(self, stimulus: Stimulus) -> _Summary:
        scene, modality = stimulus.image
        return _summary(stimulus.path, self._study.scenes[scene].images[modality].sha256)


class Reading(NamedTuple):
    """Where to look on a screen of words."""

    first: tuple[XY, ...]
    """In this order."""
    then: tuple[XY, ...]
    """In any order, until the screen changes."""


def reading(view: Wording | Scale | TypedLine, look: Look) -> Reading:
    """It stays the same while an answer is being chosen or typed."""
    if isinstance(view, TypedLine):
        view = TypedLine(view.question)
    texts = [shape for shape in step_shapes(view, look) if isinstance(shape, Text)]
    first = _along(texts[0], look)
    if isinstance(view, Scale):
        boxes = scale_points(view, look.screen.geometry).values()
        return Reading(first, tuple((b.x + b.width / 2, b.y + b.height / 2) for b in boxes))
    return Reading(first, _along(texts[-1], look))


def _along(text: Text, look: Look) -> tuple[XY, ...]:
    """Fixations along centred lines, from left to right."""
    places = list[XY]()
    for number, line in enumerate(wrapped(text.text, text.wrap / text.size, look.typeface)):
        stops, width_px = math.ceil(len(line) / _LETTERS_PER_FIXATION), look.ems(line) * text.size
        y_px = text.y + (number + 0.5) * leading(text.text) * text.size
        places += [(text.x + ((n + 0.5) / stops - 0.5) * width_px, y_px) for n in range(stops)]
    return tuple(places) or ((text.x, text.y),)
