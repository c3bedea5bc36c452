"""What a simulated observer notices in the clips on a screen: things that appear, move and go."""

import math
import random
from collections.abc import Iterable, Sequence

from gazelab.experiment.screens.views import XY
from gazelab.experiment.simulation.eye_movements import Course
from gazelab.experiment.simulation.targets import Target

CAPTURE_CHANCE = 0.6
"""That something draws the eyes by appearing."""
_NEW_AFTER_S = 0.25
"""What was hidden for less does not appear anew."""
_SEEING_S = 0.1
"""A saccade is aimed by the screen of so long before it."""
_STARTLE_S = 0.2
"""For so long after the reaction is due, a new look goes to what has appeared."""


class Watching:
    """Times are the session's, and the clips began at `onset_s`."""

    def __init__(self, targets: Sequence[Target], onset_s: float, draw: random.Random) -> None:
        self._onset_s, self._random = onset_s, draw
        self._moving = [each for each in targets if each.region.is_moving]
        self._reactions: list[tuple[float, Target]] = []
        for target in self._moving:
            gone_s = -math.inf
            for start_s, end_s in target.spans_s:
                if start_s > max(0, gone_s + _NEW_AFTER_S) and draw.random() < CAPTURE_CHANCE:
                    self._reactions.append((onset_s + start_s + draw.uniform(0.17, 0.27), target))
                gone_s = end_s
        self.sought: list[Target] = []
        """What is being counted."""
        self._visited: set[Target] = set()

    def seen_s(self, time_s: float) -> float:
        """The time in the clips by which a saccade that begins now is aimed."""
        return max(0, time_s - self._onset_s - _SEEING_S)

    def in_sight(self, target: Target, time_s: float) -> bool:
        return target.leaves_s(self.seen_s(time_s)) > max(0, time_s - self._onset_s)

    def leaves_s(self, target: Target, time_s: float) -> float:
        return self._onset_s + target.leaves_s(self.seen_s(time_s))

    def next_reaction_s(self, time_s: float) -> float:
        """When something that appears will next break off a look."""
        return min((due_s for due_s, _ in self._reactions if due_s > time_s), default=math.inf)

    def just_appeared(self, time_s: float) -> Target | None:
        new = (each for due_s, each in self._reactions if 0 <= time_s - due_s < _STARTLE_S)
        return next(iter(self._in_sight(new, time_s)), None)

    def next_counted(self, now_px: XY, time_s: float) -> Target | None:
        """The nearest that has not been counted yet, or else any."""
        present, seen_s = self._in_sight(self.sought, time_s), self.seen_s(time_s)
        if new := [each for each in present if each not in self._visited]:
            return min(new, key=lambda each: math.dist(each.box_px(seen_s).mean(axis=0), now_px))
        return self._random.choice(present) if present else None

    def moving_at(self, place_px: XY, time_s: float) -> Target | None:
        """The smallest of the moving areas whose box holds this place."""
        seen_s, found = self.seen_s(time_s), {}
        for target in self._in_sight(self._moving, time_s):
            (left, top), (right, bottom) = target.box_px(seen_s).tolist()
            if left <= place_px[0] <= right and top <= place_px[1] <= bottom:
                found[target] = (right - left) * (bottom - top)
        return min(found, key=found.__getitem__, default=None)

    def place_in(self, target: Target, time_s: float) -> XY:
        """Anywhere in it, but mostly near its middle."""
        places_px = target.places_px(self.seen_s(time_s))
        middle_px = places_px.mean(axis=0).tolist()
        some = self._random.choices(places_px.tolist(), k=3)
        x_px, y_px = min(some, key=lambda place: math.dist(place, middle_px))
        return x_px, y_px

    def visit(self, target: Target, place_px: XY, time_s: float) -> Course:
        """Where this place of it is at any time."""
        self._visited.add(target)
        return target.course_of(place_px, self.seen_s(time_s), self._onset_s)

    def _in_sight(self, targets: Iterable[Target], time_s: float) -> list[Target]:
        return [each for each in targets if self.in_sight(each, time_s)]
