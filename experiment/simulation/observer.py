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
from gazelab.experiment.simulation.eye_movements import Course, Knot, Pursuit, saccade
from gazelab.experiment.simulation.targets import Target
from gazelab.experiment.simulation.watching import Watching
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.stimuli.areas.regions import bounds
from gazelab.study import Study

FAVOUR = 1.6
"""How many times as often the image that will be chosen is looked at as any other."""
CLIP_LOOKS = 1.5
"""How many times as long a look lasts in a clip as in an image."""
_STAY_CHANCE = 0.4
_REACTION_S = 0.2
_SHORTEST_S = 0.08
_CELLS = (np.arange(GRID) + 0.5) / GRID - 0.5
Place = XY | Stimulus | Target


class Pull(NamedTuple):
    """A share of the fixations goes to any of these places, images or areas of a clip."""

    share: float
    places: tuple[Place, ...]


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
        self._centre_bias = np.exp(-0.5 * (_CELLS / draw.uniform(0.22, 0.36)) ** 2)
        self._saccade_deg = draw.uniform(5, 9)
        self._diligence = draw.uniform(0.7, 0.9)
        self._blink_chance = draw.uniform(0.02, 0.07)
        self._centre = self._screen.width_px / 2, self._screen.height_px / 2
        self._path: list[Knot] = [(-1.0, *self._centre, False)]
        self.blinks: list[tuple[float, float]] = []
        """The start and end of those that are recent or planned."""
        self.plans = 0
        """How often they have planned anew, which outdates the gaze that was given ahead."""
        self._attends: XY | Stimulus | Images | Reading | None = None
        self._intent = Intent()
        self._reaction_s = _REACTION_S
        """How long they take to react to the screen that is on show."""
        self._cumulative: dict[Stimulus, Floats] = {}
        """For each image on the screen, the running sum of its cells' attraction."""
        self._looked_at: Stimulus | None = None
        self._unread: list[XY] = []
        self._sought: list[tuple[XY, XY]] = []
        self._unvisited: list[tuple[XY, XY]] = []
        self._pursuit = Pursuit(seed, self._px_per_deg)
        self._watching: Watching | None = None
        self._following: tuple[Target, Course] | None = None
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
        # A clip that follows itself begins anew.
        if attends is self._attends or (attends == self._attends and not self._watching):
            return
        self._attends, self._intent, self._watching = attends, Intent(), None
        self._reaction_s = self._random.uniform(0.17, 0.27)
        self._plan_anew(time_s, time_s + self._reaction_s)
        self._unread = list(attends.first) if isinstance(attends, Reading) else []
        if stimuli := stimuli_in(view):
            self._take_in(stimuli, time_s)

    def intends(self, intent: Intent, time_s: float) -> None:
        """It holds until the screen changes."""
        if intent != self._intent:
            self._intent = intent
            self._plan_anew(time_s, time_s + self._reaction_s)

    def watches_for(self, duration_s: float) -> None:
        """What appears in a clip only after its step has ended is not counted."""
        if self._watching and self.count is not None:
            self.count -= sum(each.spans_s[0][0] >= duration_s for each in self._watching.sought)

    def _plan_anew(self, time_s: float, react_s: float) -> None:
        self.plans += 1
        path = self._path
        end = bisect_left(path, (react_s,))
        while end < len(path) and path[end][3] and path[end][1:3] != path[end - 1][1:3]:
            end += 1  # A saccade under way runs to its end.
        last_s, x_px, y_px, _ = path[end - 1]
        start = max(1, bisect_left(path, (time_s - 1,)) - 1)
        self._path = [*path[min(start, end) : end], (max(react_s, last_s), x_px, y_px, False)]
        self._following = None
        self.blinks = [blink for blink in self.blinks if time_s - 1 < blink[0] < react_s]

    def gaze_px(self, time_s: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """True x and y at these times, and where the eyes are shut."""
        while self._path[-1][0] < time_s[-1]:
            self._plan_look()
        knots_s, x_px, y_px, _ = zip(*self._path, strict=True)
        shut = np.zeros(len(time_s), bool)
        for start_s, end_s in self.blinks:
            shut[slice(*time_s.searchsorted((start_s, end_s)))] = True
        # What is well past is dropped, so that a long view costs no more than a short one.
        del self._path[: max(0, bisect_left(self._path, (time_s[0] - 1,)) - 1)]
        self.blinks = [blink for blink in self.blinks if blink[1] > time_s[0] - 1]
        return np.interp(time_s, knots_s, x_px), np.interp(time_s, knots_s, y_px), shut

    def _take_in(self, stimuli: tuple[Stimulus, ...], time_s: float) -> None:
        self._cumulative = {each: self._attraction(each) for each in stimuli}
        self._looked_at, self._sought, self.count = None, [], None
        if any(each.timing for each in stimuli):
            targets = [target for each in stimuli for target in self._appearance.targets(each)]
            self._watching = Watching(targets, time_s, self._random)
        for stimulus in stimuli:
            self._count(stimulus)
        self._unvisited = list(self._sought)

    def _attraction(self, stimulus: Stimulus, clip_s: float = 0) -> Floats:
        bias = self._centre_bias
        return np.cumsum(self._appearance.contrast(stimulus, clip_s) * bias * bias[:, None])

    def _count(self, stimulus: Stimulus) -> None:
        scene, rect = self._study.scenes[stimulus.image.scene], stimulus.rect
        count, watching = stimulus.count, self._watching
        if count and count.tag is None:
            self.count = self._random.randint(1, 6)  # Made up, so that the rehearsal has responses.
        if not count or not count.tag or (counted := scene.tagged(count.tag)) is None:
            return
        if watching and stimulus.timing:
            for target in self._appearance.targets(stimulus):
                widest_px = np.ptp(target.corners_px[..., 0], axis=1).max()
                if target.region.name in counted and self._notices(widest_px):
                    watching.sought.append(target)
        elif any(area.is_moving for area in counted.values()):
            return  # They are those of the scene's clip, and have no place in its still image.
        else:
            scale = rect.width_px / scene.width_px
            for box in (bounds(self._study.stimuli_folder, scene, a) for a in counted.values()):
                width_px, height_px = box.width_px * scale, box.height_px * scale
                x_px = rect.left_px + box.left_px * scale + width_px / 2
                y_px = rect.top_px + box.top_px * scale + height_px / 2
                if self._notices(width_px):
                    self._sought.append(((x_px, y_px), (width_px, height_px)))
        noticed = len(self._sought) + (len(watching.sought) if watching else 0)
        self.count = noticed + (self._random.random() < 0.04)

    def _notices(self, width_px: float) -> bool:
        return self._random.random() > 0.02 + 0.4 * math.exp(-2 * width_px / self._px_per_deg)

    def _plan_look(self) -> None:
        draw, attends = self._random, self._attends
        time_s, x_px, y_px, _ = self._path[-1]
        if time_s >= self._intent.rest_from_s:
            attends = self._intent.rest_px
        elif self._watching:
            return self._plan_look_in_clip(self._watching)
        if isinstance(attends, Stimulus | Images | Reading):
            now = x_px, y_px
            to = self._read(attends) if isinstance(attends, Reading) else self._choose(now, time_s)
            assert not isinstance(to, Target)
            duration_s, blinks = self._look_s(), draw.random() < self._blink_chance
        else:
            to_x, to_y = (draw.gauss(px, 0.08 * self._px_per_deg) for px in attends or self._centre)
            to, duration_s, blinks = (to_x, to_y), draw.uniform(0.6, 1.4), False
        self._path += saccade(self._path[-1], to, self._px_per_deg)
        end_s = self._path[-1][0] + duration_s
        self._path.append((self._blink(end_s) if blinks else end_s, *to, False))
        return None

    def _plan_look_in_clip(self, watching: Watching) -> None:
        """A fixation or, on a moving area, a pursuit. Either ends early if something appears."""
        path, (time_s, x_px, y_px, _) = self._path, self._path[-1]
        for each in self._cumulative:
            self._cumulative[each] = self._attraction(each, watching.seen_s(time_s))
        choice, followed = self._choose((x_px, y_px), time_s), self._following
        if followed is None or choice is not followed[0]:
            target: Target | None
            if isinstance(choice, Target):
                target, place = choice, watching.place_in(choice, time_s)
            else:
                target, place = watching.moving_at(choice, time_s), choice
            followed = (target, watching.visit(target, place, time_s)) if target else None
            if followed and followed[0].region.is_moving:
                path += self._pursuit.intercept(path[-1], followed[1])
            else:
                followed = None
                path += saccade(path[-1], place, self._px_per_deg)
        self._following, start_s = followed, path[-1][0]
        end_s = min(start_s + CLIP_LOOKS * self._look_s(), watching.next_reaction_s(time_s))
        if followed:
            end_s = min(end_s, watching.leaves_s(followed[0], time_s) + _REACTION_S)
        end_s = max(end_s, start_s + _SHORTEST_S)
        if self._random.random() < self._blink_chance:
            end_s = self._blink(end_s)
        if followed:
            path += self._pursuit.follow(path[-1], followed[1], end_s)
        else:
            path.append((end_s, *path[-1][1:3], False))

    def _look_s(self) -> float:
        return max(
            _SHORTEST_S, self._random.lognormvariate(math.log(self._median_fixation_s), 0.42)
        )

    def _blink(self, start_s: float) -> float:
        """Plan one, and give its end."""
        self.blinks.append((start_s, end_s := start_s + self._random.uniform(0.1, 0.22)))
        return end_s

    def _read(self, words: Reading) -> XY:
        draw, spread_px = self._random, 0.15 * self._px_per_deg
        x_px, y_px = self._unread.pop(0) if self._unread else draw.choice(words.then)
        return draw.gauss(x_px, spread_px), draw.gauss(y_px, spread_px)

    def _choose(self, now: XY, time_s: float) -> XY | Target:
        draw, watching = self._random, self._watching
        for share, places in self._intent.pulls:
            if watching:
                places = tuple(
                    p for p in places if not isinstance(p, Target) or watching.in_sight(p, time_s)
                )
            if draw.random() < share and places:
                place = draw.choice(places)
                return self._in_image(place, now) if isinstance(place, Stimulus) else place
        if watching:
            target = watching.just_appeared(time_s)
            if not target and draw.random() < self._diligence:
                target = watching.next_counted(now, time_s)
            if target:
                return target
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
