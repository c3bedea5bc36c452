"""A seeded, simulated person: where their eyes go on each screen.

They know nothing of the saliency models that their gaze is later compared with.
"""

import math
import random
from bisect import bisect_left
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from gazelab.experiment.screens.views import XY, Dot, Stimulus, View
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.stimuli.areas.regions import bounds
from gazelab.stimuli.images import read_rgb
from gazelab.study import Study

GRID = 64
"""An image's contrast is taken on a grid of this many cells a side."""
_SACCADE = ((0.25, 0.1), (0.75, 0.9))
"""Shares of a saccade's time and of its way: slow, fast, slow."""
_CELLS = (np.arange(GRID) + 0.5) / GRID - 0.5


@lru_cache(maxsize=1024)
def _contrast(path: Path, sha256: str) -> Floats:
    """How far the colour in each cell strays from that around it. The hash keys the cache."""
    small = Image.fromarray(read_rgb(path)).resize((4 * GRID, 4 * GRID), Image.Resampling.BOX)
    around = small.filter(ImageFilter.GaussianBlur(6))
    squared = (np.asarray(small, np.float32) - np.asarray(around)) ** 2
    energy: Floats = squared.reshape(GRID, 4, GRID, 12).mean(axis=(1, 3))
    return energy + (0.02 * float(energy.mean()) + 1e-6)


class Observer:
    """Plans a scan path as far ahead as it is asked, and plans again when the screen changes."""

    def __init__(self, protocol: Protocol, study: Study, seed: int) -> None:
        self._study, self._screen = study, protocol.screen.geometry
        self._px_per_deg = self._screen.px_per_deg
        self._random = draw = random.Random(seed)
        self._median_fixation_s = draw.uniform(0.22, 0.31)
        self._centre_sigma = draw.uniform(0.22, 0.36)
        self._saccade_deg = draw.uniform(5, 9)
        self._diligence = draw.uniform(0.7, 0.9)
        self._blink_chance = draw.uniform(0.02, 0.07)
        self._centre = self._screen.width_px / 2, self._screen.height_px / 2
        self._path: list[tuple[float, float, float]] = [(-1.0, *self._centre)]
        self._blinks: list[tuple[float, float]] = []
        self._attends: XY | Stimulus | None = None
        self._cumulative: Floats = np.ones(1)
        self._sought: list[tuple[XY, XY]] = []
        self._unvisited: list[tuple[XY, XY]] = []
        self.count: int | None = None
        """What they would say of the last image; None if what they count is not marked."""

    def look_over(self, stimuli: Iterable[Stimulus]) -> None:
        """Take the images' contrast beforehand, side by side, and not at their onsets."""
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._contrast_of, stimuli))

    def sees(self, view: View, time_s: float) -> bool:
        """Whether this view changes where they will look."""
        attends: XY | Stimulus = self._centre
        if isinstance(view, Stimulus):
            attends = view
        elif isinstance(view, Dot):
            attends = view.x_px, view.y_px
        if attends is self._attends or attends == self._attends:
            return False
        self._attends = attends
        react_s = time_s + self._random.uniform(0.17, 0.27)
        path = self._path
        end = bisect_left(path, (react_s,))
        while end < len(path) and path[end][1:] != path[end - 1][1:]:
            end += 1  # A saccade under way runs to its end.
        last_s, *place = path[end - 1]
        start = max(1, bisect_left(path, (time_s - 1,)) - 1)
        self._path = [*path[min(start, end) : end], (max(react_s, last_s), place[0], place[1])]
        self._blinks = [blink for blink in self._blinks if time_s - 1 < blink[0] < react_s]
        if isinstance(view, Stimulus):
            self._take_in(view)
        return True

    def gaze_px(self, time_s: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """True x and y at these times, and where the eyes are shut."""
        while self._path[-1][0] < time_s[-1]:
            self._plan_fixation()
        knots_s, x_px, y_px = np.array(self._path).T
        shut = np.zeros(len(time_s), bool)
        for start_s, end_s in self._blinks:
            shut |= (time_s >= start_s) & (time_s < end_s)
        # What is well past is dropped, so that a long view costs no more than a short one.
        del self._path[: max(0, bisect_left(self._path, (time_s[0] - 1,)) - 1)]
        self._blinks = [blink for blink in self._blinks if blink[1] > time_s[0]]
        return np.interp(time_s, knots_s, x_px), np.interp(time_s, knots_s, y_px), shut

    def _contrast_of(self, stimulus: Stimulus) -> Floats:
        scene, modality = stimulus.image
        return _contrast(stimulus.path, self._study.scenes[scene].images[modality].sha256)

    def _take_in(self, stimulus: Stimulus) -> None:
        scene, rect = self._study.scenes[stimulus.image.scene], stimulus.rect
        bias = np.exp(-0.5 * (_CELLS / self._centre_sigma) ** 2)
        energy = self._contrast_of(stimulus)
        self._cumulative = np.cumsum(energy * bias * bias[:, None])
        self._sought, self.count = [], None
        count = stimulus.count
        if count and count.tag and (counted := scene.tagged(count.tag)) is not None:
            scale = rect.width_px / scene.width_px
            for box in (bounds(self._study.stimuli_folder, scene, a) for a in counted.values()):
                width_px, height_px = box.width_px * scale, box.height_px * scale
                x_px = rect.left_px + box.left_px * scale + width_px / 2
                y_px = rect.top_px + box.top_px * scale + height_px / 2
                miss_chance = 0.02 + 0.4 * math.exp(-2 * width_px / self._px_per_deg)
                if self._random.random() > miss_chance:
                    self._sought.append(((x_px, y_px), (width_px, height_px)))
            self.count = len(self._sought) + (self._random.random() < 0.04)
        elif count and count.tag is None:
            self.count = self._random.randint(1, 6)  # Made up, so that the rehearsal has responses.
        self._unvisited = list(self._sought)

    def _plan_fixation(self) -> None:
        draw, attends = self._random, self._attends
        time_s, x_px, y_px = self._path[-1]
        if isinstance(attends, Stimulus):
            to_x, to_y = self._choose(attends, (x_px, y_px))
            duration_s = max(0.08, draw.lognormvariate(math.log(self._median_fixation_s), 0.42))
            blinks = draw.random() < self._blink_chance
        else:
            to_x, to_y = (draw.gauss(px, 0.08 * self._px_per_deg) for px in attends or self._centre)
            duration_s, blinks = draw.uniform(0.6, 1.4), False
        amplitude_deg = math.dist((x_px, y_px), (to_x, to_y)) / self._px_per_deg
        saccade_s = 0.021 + 0.0022 * amplitude_deg
        for when, way in _SACCADE:
            x, y = x_px + way * (to_x - x_px), y_px + way * (to_y - y_px)
            self._path.append((time_s + when * saccade_s, x, y))
        end_s = time_s + saccade_s + duration_s
        if blinks:
            self._blinks.append((end_s, end_s := end_s + draw.uniform(0.1, 0.22)))
        self._path += [(time_s + saccade_s, to_x, to_y), (end_s, to_x, to_y)]

    def _choose(self, stimulus: Stimulus, now: XY) -> XY:
        draw, rect = self._random, stimulus.rect
        if self._sought and draw.random() < self._diligence:
            if self._unvisited:
                area = min(self._unvisited, key=lambda each: math.dist(each[0], now))
                self._unvisited.remove(area)
            else:
                area = draw.choice(self._sought)
            (x_px, y_px), (width_px, height_px) = area
            return draw.gauss(x_px, width_px / 6), draw.gauss(y_px, height_px / 6)
        places, weights = [], []
        shares = [draw.random() * self._cumulative[-1] for _ in range(4)]
        for cell in self._cumulative.searchsorted(shares).tolist():
            x_px = rect.left_px + (cell % GRID + draw.random()) / GRID * rect.width_px
            y_px = rect.top_px + (cell // GRID + draw.random()) / GRID * rect.height_px
            away_deg = math.dist(now, (x_px, y_px)) / self._px_per_deg
            places.append((x_px, y_px))
            # Short saccades are likelier than long ones, but not those that go nowhere.
            weights.append(
                min(1, away_deg / 2) ** 2 * math.exp(-away_deg / self._saccade_deg) + 1e-9
            )
        return draw.choices(places, weights)[0]
