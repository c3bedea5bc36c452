"""A seeded, simulated person: where their eyes go on each screen.

They know nothing of the saliency models that their gaze is later compared with.
"""

import math
import random
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.views import (
    XY,
    Dot,
    Images,
    Scale,
    Stimulus,
    TypedLine,
    View,
    Wording,
    stimuli_in,
)
from gazelab.experiment.simulation.appearance import GRID, Appearance, Reading, reading
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.stimuli.areas.regions import bounds
from gazelab.study import Study

FAVOUR = 1.6
"""How many times as often the image that will be chosen is looked at as any other."""
_STAY_CHANCE = 0.4
_REACTION_S = 0.2
_SACCADE = ((0.25, 0.1), (0.75, 0.9))
"""Shares of a saccade's time and of its way: slow, fast, slow."""
_CELLS = (np.arange(GRID) + 0.5) / GRID - 0.5


class Pull(NamedTuple):
    """A share of the fixations goes to any of these places or images."""

    share: float
    places: tuple[XY | Stimulus, ...]


class Intent(NamedTuple):
    """What a step asks of the eyes, beyond what its screen does."""

    pulls: tuple[Pull, ...] = ()
    favourite: int | None = None
    """Which of the images will be chosen."""
    rest_px: XY | None = None
    rest_from_s: float = math.inf


class Observer:
    """Plans a scan path as far ahead as it is asked, and plans again when the screen changes."""

    def __init__(self, protocol: Protocol, study: Study, seed: int, appearance: Appearance) -> None:
        self._appearance, self._look = appearance, Look(protocol.screen)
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
        self.blinks: list[tuple[float, float]] = []
        """The start and end of those that are recent or planned."""
        self.plans = 0
        """How often they have planned anew, which outdates the gaze that was given ahead."""
        self._attends: XY | Stimulus | Images | Reading | None = None
        self._intent = Intent()
        self._cumulative: dict[Stimulus, Floats] = {}
        """For each image on the screen, the running sum of its cells' attraction."""
        self._looked_at: Stimulus | None = None
        self._unread: list[XY] = []
        self._sought: list[tuple[XY, XY]] = []
        self._unvisited: list[tuple[XY, XY]] = []
        self.count: int | None = None
        """What they would say of the last image; None if what they count is not marked."""

    def sees(self, view: View, time_s: float) -> None:
        attends: XY | Stimulus | Images | Reading = self._centre
        if isinstance(view, Stimulus | Images):
            attends = view
        elif isinstance(view, Wording | Scale | TypedLine):
            attends = reading(view, self._look)
        elif isinstance(view, Dot):
            attends = view.x_px, view.y_px
        if attends is self._attends or attends == self._attends:
            return
        self._attends, self._intent = attends, Intent()
        self._plan_anew(time_s, time_s + self._random.uniform(0.17, 0.27))
        self._unread = list(attends.first) if isinstance(attends, Reading) else []
        if stimuli := stimuli_in(view):
            self._take_in(stimuli)

    def intends(self, intent: Intent, time_s: float) -> None:
        """It holds until the screen changes."""
        if intent != self._intent:
            self._intent = intent
            self._plan_anew(time_s, time_s + _REACTION_S)

    def _plan_anew(self, time_s: float, react_s: float) -> None:
        self.plans += 1
        path = self._path
        end = bisect_left(path, (react_s,))
        while end < len(path) and path[end][1:] != path[end - 1][1:]:
            end += 1  # A saccade under way runs to its end.
        last_s, *place = path[end - 1]
        start = max(1, bisect_left(path, (time_s - 1,)) - 1)
        self._path = [*path[min(start, end) : end], (max(react_s, last_s), place[0], place[1])]
        self.blinks = [blink for blink in self.blinks if time_s - 1 < blink[0] < react_s]

    def gaze_px(self, time_s: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """True x and y at these times, and where the eyes are shut."""
        while self._path[-1][0] < time_s[-1]:
            self._plan_fixation()
        knots_s, x_px, y_px = np.array(self._path).T
        shut = np.zeros(len(time_s), bool)
        for start_s, end_s in self.blinks:
            shut |= (time_s >= start_s) & (time_s < end_s)
        # What is well past is dropped, so that a long view costs no more than a short one.
        del self._path[: max(0, bisect_left(self._path, (time_s[0] - 1,)) - 1)]
        self.blinks = [blink for blink in self.blinks if blink[1] > time_s[0] - 1]
        return np.interp(time_s, knots_s, x_px), np.interp(time_s, knots_s, y_px), shut

    def _take_in(self, stimuli: tuple[Stimulus, ...]) -> None:
        bias, contrast = (
            np.exp(-0.5 * (_CELLS / self._centre_sigma) ** 2),
            self._appearance.contrast,
        )
        self._cumulative = {s: np.cumsum(contrast(s) * bias * bias[:, None]) for s in stimuli}
        self._looked_at, self._sought, self.count = None, [], None
        for stimulus in stimuli:
            self._count(stimulus)
        self._unvisited = list(self._sought)

    def _count(self, stimulus: Stimulus) -> None:
        scene, rect = self._study.scenes[stimulus.image.scene], stimulus.rect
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

    def _plan_fixation(self) -> None:
        draw, attends = self._random, self._attends
        time_s, x_px, y_px = self._path[-1]
        if time_s >= self._intent.rest_from_s:
            attends = self._intent.rest_px
        if isinstance(attends, Stimulus | Images | Reading):
            now = x_px, y_px
            to_x, to_y = self._read(attends) if isinstance(attends, Reading) else self._choose(now)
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
            self.blinks.append((end_s, end_s := end_s + draw.uniform(0.1, 0.22)))
        self._path += [(time_s + saccade_s, to_x, to_y), (end_s, to_x, to_y)]

    def _read(self, words: Reading) -> XY:
        draw, spread_px = self._random, 0.15 * self._px_per_deg
        x_px, y_px = self._unread.pop(0) if self._unread else draw.choice(words.then)
        return draw.gauss(x_px, spread_px), draw.gauss(y_px, spread_px)

    def _choose(self, now: XY) -> XY:
        draw = self._random
        for share, places in self._intent.pulls:
            if draw.random() < share:
                place = draw.choice(places)
                return self._in_image(place, now) if isinstance(place, Stimulus) else place
        if self._sought and draw.random() < self._diligence:
            if self._unvisited:
                area = min(self._unvisited, key=lambda each: math.dist(each[0], now))
                self._unvisited.remove(area)
            else:
                area = draw.choice(self._sought)
            (x_px, y_px), (width_px, height_px) = area
            return draw.gauss(x_px, width_px / 6), draw.gauss(y_px, height_px / 6)
        stimuli = list(self._cumulative)
        if stimuli[1:] and (not self._looked_at or draw.random() > _STAY_CHANCE):
            weights = [FAVOUR if n == self._intent.favourite else 1 for n in range(len(stimuli))]
            (self._looked_at,) = draw.choices(stimuli, weights)
        return self._in_image(self._looked_at or stimuli[0], now)

    def _in_image(self, stimulus: Stimulus, now: XY) -> XY:
        draw, rect, cumulative = self._random, stimulus.rect, self._cumulative[stimulus]
        places, weights, total = [], [], cumulative[-1]
        shares = [draw.random() * total for _ in range(4)]
        for cell in cumulative.searchsorted(shares).tolist():
            x_px = rect.left_px + (cell % GRID + draw.random()) / GRID * rect.width_px
            y_px = rect.top_px + (cell // GRID + draw.random()) / GRID * rect.height_px
            away_deg = math.dist(now, (x_px, y_px)) / self._px_per_deg
            places.append((x_px, y_px))
            # Short saccades are likelier than long ones, but not those that go nowhere.
            weights.append(
                min(1, away_deg / 2) ** 2 * math.exp(-away_deg / self._saccade_deg) + 1e-9
            )
        return draw.choices(places, weights)[0]
