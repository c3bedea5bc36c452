"""The geometry of a shape that moves, or comes and goes, for many frames at once.

A shape is visible in a frame if one of its spans holds the frame's start, and some of it lies on
the image. Times are the starts of frames, and NaN where no frame is on show.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Indices, Mask
from gazelab.stimuli.areas import outlines
from gazelab.stimuli.areas.keyframes import TIE_S, Keyframe, Span, in_spans, interpolated
from gazelab.stimuli.areas.outlines import Outline
from gazelab.stimuli.areas.shapes import AreaShape, check_in_pixels

_CHECKS_BETWEEN_KEYFRAMES = 200


class MovingOutline(Protocol):
    @property
    def spans_s(self) -> Sequence[Span] | None: ...

    def at(self, clip_s: float) -> Outline | None:
        """None if it is not visible."""

    def edges_px(self, clip_s: Floats) -> Floats:
        """A row of left, top, right and bottom for each time. NaN if it is not visible."""

    def distance(self, x: Floats, y: Floats, reach_px: float, clip_s: Floats) -> Floats:
        """As `Outline.distance`, each position at its own time. Infinite if it is not visible."""


@dataclass(frozen=True)
class Resting:
    """A shape that stays in its place, but is there only at times."""

    outline: Outline
    spans_s: Sequence[Span]

    def at(self, clip_s: float) -> Outline | None:
        return self.outline if in_spans(np.array([clip_s]), self.spans_s)[0] else None

    def edges_px(self, clip_s: Floats) -> Floats:
        return np.where(in_spans(clip_s, self.spans_s)[:, None], self.outline.edges_px, np.nan)

    def distance(self, x: Floats, y: Floats, reach_px: float, clip_s: Floats) -> Floats:
        x = np.where(in_spans(clip_s, self.spans_s), x, np.nan)
        return self.outline.distance(x, y, reach_px)


@dataclass(frozen=True, eq=False)
class Keyframed:
    first: AreaShape
    times_s: Floats
    numbers: Floats
    """A row of the shape's numbers for each keyframe."""
    spans_s: Sequence[Span] | None
    shape: tuple[int, int]
    """The height and width of its scene."""

    def at(self, clip_s: float) -> Outline | None:
        visible, numbers = self._visible(np.array([clip_s], float))
        return self.first.with_numbers(numbers[0].tolist()).anywhere() if len(visible) else None

    def edges_px(self, clip_s: Floats) -> Floats:
        edges, (visible, numbers) = np.full((len(clip_s), 4), np.nan), self._visible(clip_s)
        edges[visible] = self._edges(numbers)
        return edges

    def distance(self, x: Floats, y: Floats, reach_px: float, clip_s: Floats) -> Floats:
        # Many samples in a row see one frame, whose shape is worked out once.
        starts = np.flatnonzero(np.diff(clip_s, prepend=np.nan) != 0)
        visible, numbers = self._visible(clip_s[starts])
        counts = np.diff(starts, append=len(x))[visible]
        which = np.arange(len(visible)).repeat(counts)
        at = np.arange(len(which)) + (starts[visible] - counts.cumsum() + counts)[which]
        near = outlines.within_reach(x[at], y[at], self._edges(numbers)[which], reach_px)
        found, at, which = np.full(len(x), np.inf), at[near], which[near]
        if len(at) and self.first.polygon_px:
            found[at] = outlines.to_polygon(x[at], y[at], numbers.view(complex).T, which)
        elif len(at):
            to_shape = outlines.to_rectangle if self.first.rectangle else outlines.to_ellipse
            found[at] = to_shape(x[at], y[at], *numbers[which].T)
        return found

    def _visible(self, clip_s: Floats) -> tuple[Indices, Floats]:
        """At which of these times it is visible, and its numbers at those."""
        at = np.flatnonzero(in_spans(clip_s, self.spans_s))
        numbers = interpolated(self.times_s, self.numbers, clip_s[at])
        seen = self._on_image(numbers)
        return at[seen], numbers[seen]

    def _edges(self, numbers: Floats) -> Floats:
        if self.first.polygon_px:
            corners = numbers.reshape(-1, len(self.first.polygon_px), 2)
            return np.hstack([corners.min(1), corners.max(1)])
        return np.hstack([numbers[:, :2], numbers[:, :2] + numbers[:, 2:]])

    def _on_image(self, numbers: Floats) -> Mask:
        size, edges = np.array(self.shape[::-1]), self._edges(numbers)
        seen: Mask = np.asarray(((edges[:, :2] < size) & (edges[:, 2:] > 0)).all(1))
        if self.first.ellipse:
            centres, radii = (edges[:, :2] + edges[:, 2:]) / 2, numbers[:, 2:] / 2
            return np.asarray(np.hypot(*((centres - centres.clip(0, size)) / radii).T) < 1)
        if self.first.polygon_px:
            cut = seen & ((edges[:, :2] < 0) | (edges[:, 2:] > size)).any(1)
            seen[cut] = _polygons_on_image(numbers[cut], size)
        return seen


def _polygons_on_image(numbers: Floats, size: Floats) -> Mask:
    """Either a side crosses the image, or all of the image is inside."""
    corners = numbers.reshape(len(numbers), numbers.shape[1] // 2, 2)
    sides = np.roll(corners, -1, 1) - corners
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = -corners / sides, (size - corners) / sides
    enters, leaves = np.minimum(low, high).max(2), np.maximum(low, high).min(2)
    crosses = (np.maximum(enters, 0) < np.minimum(leaves, 1)).any(1)
    x, y = (np.full(len(numbers), side / 2) for side in size)
    around = outlines.to_polygon(x, y, numbers.view(complex).T, np.arange(len(numbers))) == 0
    return np.asarray(crosses | around)


def in_their_time(
    moving: Sequence[MovingOutline], clip_s: Floats
) -> Iterator[tuple[MovingOutline, slice]]:
    """Each with a stretch of `clip_s` beyond which it is not visible, if there is any.

    A long clip has many things, of which few are there at once.
    """
    if not moving:
        return
    rising = (np.diff(clip_s) >= 0).all() and not np.isnan(clip_s[:1]).any()
    extents_s = [(s[0][0], s[-1][1]) if (s := each.spans_s) else (0, np.inf) for each in moving]
    ends = (clip_s + TIE_S).searchsorted(extents_s) if rising else [(0, len(clip_s))] * len(moving)
    for each, (start, stop) in zip(moving, np.asarray(ends).tolist(), strict=True):
        if start < stop:
            yield each, slice(start, stop)


def keyframed_outlines(
    keyframes: Sequence[Keyframe], spans_s: Sequence[Span] | None, shape: tuple[int, int]
) -> list[MovingOutline]:
    """One for each of an area's shapes. Raises if nobody could ever look at one of them."""
    times_s = np.array([each.time_s for each in keyframes])
    found: list[MovingOutline] = []
    for same in zip(*(each.parts for each in keyframes), strict=True):
        numbers = np.array([part.numbers for part in same], float)
        outlines.check_near([(numbers.min(), numbers.max())])
        check_in_pixels(np.abs(numbers).max())
        moving = Keyframed(same[0], times_s, numbers, spans_s, shape)
        marks_s = np.union1d(times_s, np.ravel(spans_s or 0))
        if np.isnan(moving.edges_px(marks_s)).all():
            between_s = np.linspace(marks_s[:-1], marks_s[1:], _CHECKS_BETWEEN_KEYFRAMES).ravel()
            if np.isnan(moving.edges_px(between_s)).all():
                raise GazelabError(
                    f"it is never on the {shape[1]}x{shape[0]} image while it is visible. Give its "
                    "outline in the image's own pixels, from the top-left corner."
                )
        found.append(moving)
    return found
