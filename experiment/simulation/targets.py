"""The areas of a scene as things to look at, and where on the screen they are as a clip plays."""

import math
from dataclasses import dataclass

import numpy as np

from gazelab.experiment.screens.views import XY
from gazelab.experiment.simulation.eye_movements import Course
from gazelab.geometry import Floats, Indices, Rect
from gazelab.stimuli.areas import plain_name
from gazelab.stimuli.areas.regions import Region
from gazelab.stimuli.video.timing import Timing

_ACROSS_AREA = [
    np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2)
    for shares in (np.linspace(0.2, 0.8, 9), np.linspace(0, 1, 41))
]
"""Shares of an area's width and height: of its middle, and of all of it if the middle is a hole."""


def is_called(region: Region, area: str) -> bool:
    """Whether that is its name or one of its tags."""
    return plain_name(area) in map(plain_name, (region.name, *region.tags))


def places_inside(region: Region, corners_px: Floats, clip_s: float | None = None) -> Floats:
    """Rows of x and y in the scene, which lie between these corners too."""
    corners_px = np.clip(corners_px, 0, region.shape[::-1])
    for grid in _ACROSS_AREA:
        places = corners_px.min(0) + grid * np.ptp(corners_px, axis=0)
        if len(inside := places[region.distance(places[:, 0], places[:, 1], clip_s=clip_s) <= 0]):
            break
    return np.asarray(inside)


def on_screen(places_px: Floats, rect: Rect, shape: tuple[int, int]) -> Floats:
    return np.stack(rect.to_screen_px(places_px[..., 0], places_px[..., 1], shape), axis=-1)


@dataclass(frozen=True, eq=False)
class Target:
    """An area of a clip on the screen. Times are the clip's, whose last frame stays."""

    region: Region
    rect: Rect
    timing: Timing
    frames: Indices
    """Those in which it can be seen."""
    middles_s: Floats
    """Of each of these frames."""
    corners_px: Floats
    """In each, the top-left and the bottom-right corner of its box on the screen."""
    spans_s: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, region: Region, rect: Rect, timing: Timing) -> "Target | None":
        """None if it is never seen."""
        corners_px = region.edges_px(timing.times_s).reshape(-1, 2, 2)
        if not (seen := np.isfinite(corners_px[:, 0, 0])).any():
            return None
        changes = np.flatnonzero(np.diff(seen, prepend=False, append=False))
        spans_s = np.append(timing.times_s, math.inf)[changes].reshape(-1, 2).tolist()
        return cls(
            region,
            rect,
            timing,
            np.flatnonzero(seen),
            (timing.times_s + timing.durations_s / 2)[seen],
            on_screen(np.clip(corners_px[seen], 0, region.shape[::-1]), rect, region.shape),
            tuple(map(tuple, spans_s)),
        )

    def leaves_s(self, clip_s: float) -> float:
        """When it is next out of sight, which may be at once."""
        return next((end_s for start_s, end_s in self.spans_s if start_s <= clip_s < end_s), clip_s)

    def box_px(self, clip_s: float) -> Floats:
        """Its corners in the frame on show, in which it must be visible."""
        return np.asarray(self.corners_px[self.frames.searchsorted(self.timing.frame_at(clip_s))])

    def places_px(self, clip_s: float) -> Floats:
        """Screen positions inside it in the frame on show, or its middle if it is too thin."""
        region, frame_s = self.region, self.timing.times_s[self.timing.frame_at(clip_s)]
        corners_px = region.edges_px([frame_s]).reshape(2, 2)
        if len(inside := places_inside(region, corners_px, frame_s)):
            return on_screen(inside, self.rect, region.shape)
        return np.asarray(self.box_px(clip_s).mean(axis=0, keepdims=True))

    def course_of(self, place_px: XY, clip_s: float, onset_s: float) -> Course:
        """Of the part of it that is at this place then, in a clip that began at `onset_s`.

        It is the motion as it is perceived: smooth from frame to frame, and behind what hides it.
        """
        least, most = self.box_px(clip_s)
        shares = np.clip((place_px - least) / np.maximum(most - least, 1e-9), 0, 1)
        track_px = (self.corners_px[:, 0] * (1 - shares) + self.corners_px[:, 1] * shares).T.copy()
        return lambda times_s: np.stack(
            [np.interp(times_s - onset_s, self.middles_s, px) for px in track_px], axis=-1
        )
