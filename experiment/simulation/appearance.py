"""What a simulated observer makes of a screen: its contrast, its light, and places to look at."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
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
from gazelab.experiment.simulation.targets import Target, is_called, on_screen, places_inside
from gazelab.geometry import Floats, Rect
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import ImageId
from gazelab.stimuli.areas import plain_name
from gazelab.stimuli.areas.regions import Region, usable_regions
from gazelab.stimuli.images import Pixels, read_rgb
from gazelab.stimuli.luminance import GREY_LUMINANCE, relative_luminance
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.timing import read_timing
from gazelab.study import Study

GRID = 64
"""An image's contrast is taken on a grid of this many cells a side."""
_LETTERS_PER_FIXATION = 8
_GLIMPSE_S, _MOST_GLIMPSES = 0.1, 1200
"""A clip is taken in at frames this far apart, or farther if it is long."""
_CHANGE_WEIGHT = 2


class _Summary(NamedTuple):
    """An image has one glimpse, and a clip many."""

    times_s: list[float]
    contrasts: Sequence[Floats] | Pixels
    """How far the colour in each cell strays from that around it and, in a clip, before it."""
    luminances: list[float]

    def glimpse(self, clip_s: float) -> int:
        return bisect_right(self.times_s, clip_s + 1e-6) - 1


def _in_cells(differences: Floats) -> Floats:
    """The mean square of each cell's pixels and colours."""
    side = len(differences) // GRID
    return np.asarray((differences**2).reshape(GRID, side, GRID, 3 * side).mean((1, 3)))


def _contrast(small: Image.Image, before: Image.Image | None = None) -> Floats:
    around = small.filter(ImageFilter.GaussianBlur(1.5 * small.width / GRID))
    pixels = np.asarray(small, np.float32)
    energy = _in_cells(pixels - np.asarray(around))
    if before:
        energy += _CHANGE_WEIGHT * _in_cells(pixels - np.asarray(before))
    return energy + (0.02 * float(energy.mean()) + 1e-6)


@lru_cache(maxsize=1024)
def _image_summary(path: Path, sha256: str) -> _Summary:
    """The hash keys the cache."""
    small = Image.fromarray(read_rgb(path)).resize((4 * GRID, 4 * GRID), Image.Resampling.BOX)
    return _Summary([0], [_contrast(small)], [relative_luminance(np.asarray(small))])


@lru_cache(maxsize=1024)
def _clip_summary(path: Path, sha256: str) -> _Summary:
    """Decoded once for all participants. A contrast is kept as its root, in a byte."""
    timing = read_timing(path)
    step_s = max(_GLIMPSE_S, timing.duration_s / _MOST_GLIMPSES)
    frames = np.unique(timing.frame_at(np.arange(0, timing.duration_s, step_s)))
    roots, luminances, before = np.empty((len(frames), GRID, GRID), np.uint8), [], None
    for root, pixels in zip(roots, frames_at(path, frames, size_px=(2 * GRID,) * 2), strict=True):
        contrast = _contrast(small := Image.fromarray(pixels), before)
        root[:], before = np.ceil(255 * np.sqrt(contrast / contrast.max())), small
        luminances.append(relative_luminance(pixels))
    return _Summary(timing.times_s[frames].tolist(), roots, luminances)


class Appearance:
    def __init__(self, protocol: Protocol, study: Study) -> None:
        self._study, self._screen = study, protocol.screen.geometry
        self.background = float(GREY_LUMINANCE[protocol.screen.background_grey])
        self._inside: dict[tuple[str, str], list[Floats]] = {}
        self._targets: dict[tuple[ImageId, Rect], list[Target]] = {}

    def look_over(self, stimuli: Iterable[Stimulus]) -> None:
        """Take in the images and clips beforehand, side by side, and not at their onsets."""
        files = {}
        for each in stimuli:
            files[each.path] = each
            self.targets(each)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._summary_of, files.values()))

    def contrast(self, stimulus: Stimulus, clip_s: float = 0) -> Floats:
        summary = self._summary_of(stimulus)
        kept = np.asarray(summary.contrasts[summary.glimpse(clip_s)])
        return kept if stimulus.timing is None else np.square(kept, dtype=float)

    def luminances(self, view: View) -> Iterator[tuple[float, float]]:
        """Times from the onset, each with the whole screen's light from then, as a share of white.

        Text and dots cover too little to count.
        """
        if not (shown := [(each.rect, self._summary_of(each)) for each in stimuli_in(view)]):
            yield 0.0, self.background
            return
        screen_px = self._screen.width_px * self._screen.height_px
        for clip_s in sorted({0.0}.union(*(summary.times_s for _, summary in shown))):
            light = self.background
            for rect, summary in shown:
                share = min(1, rect.width_px * rect.height_px / screen_px)
                light += share * (summary.luminances[summary.glimpse(clip_s)] - self.background)
            yield clip_s, max(0, light)

    def places_in(self, stimulus: Stimulus, area: str) -> Sequence[XY | Target]:
        """Screen positions inside the areas of this name or tag or, in a clip, the areas."""
        if stimulus.timing:
            return [each for each in self.targets(stimulus) if is_called(each.region, area)]
        if (key := (stimulus.image.scene, plain_name(area))) not in self._inside:
            self._inside[key] = [
                places_inside(region, np.concatenate(region.rings))
                for region in self._regions(stimulus)
                if is_called(region, area) and not region.is_moving
            ]
        if not self._inside[key]:
            return []
        shape = self._study.scenes[stimulus.image.scene].shape
        places_px = on_screen(np.concatenate(self._inside[key]), stimulus.rect, shape)
        return list(map(tuple, places_px.tolist()))

    def targets(self, stimulus: Stimulus) -> list[Target]:
        """The areas that are ever seen in a clip. An image has none."""
        key = stimulus.image, stimulus.rect
        if (timing := stimulus.timing) and key not in self._targets:
            found = (Target.of(each, stimulus.rect, timing) for each in self._regions(stimulus))
            self._targets[key] = [each for each in found if each]
        return self._targets.get(key, [])

    def _regions(self, stimulus: Stimulus) -> list[Region]:
        name = stimulus.image.scene
        regions, _ = usable_regions(self._study.stimuli_folder, name, self._study.scenes[name])
        return [each for each in regions if not each.combined]

    def _summary_of(self, stimulus: Stimulus) -> _Summary:
        scene, modality = stimulus.image
        summary = _clip_summary if stimulus.timing else _image_summary
        return summary(stimulus.path, self._study.scenes[scene].images[modality].sha256)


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
