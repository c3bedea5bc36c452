"""Areas from tracks, which give a thing's shape in frame after frame."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from gazelab.geometry import Floats, Indices
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.keyframes import Keyframe, Span, interpolated
from gazelab.stimuli.areas.shapes import AreaShape, Box

TOLERANCE_PX = 0.5
_ROUNDING_PX = 0.01
_GAP_STEPS = 1.5
_ANY_RECTANGLE = {"rectangle": {"left_px": 0, "top_px": 0, "width_px": 1, "height_px": 1}}


def tracked_area(
    times_s: ArrayLike,
    boxes: "Sequence[Box] | Floats",
    *,
    step_s: "ArrayLike | None" = None,
    end_s: float = np.inf,
    tags: Sequence[str] = (),
) -> Area:
    """The area of a thing that was seen in these boxes at these rising times of a clip.

    An array of boxes has rows of left, top, width and height. `step_s` is the time from a box to
    the next chance of one, for all or for each, and by default the usual time between them. Where
    a box is missing, the area is not visible. `end_s` is the length of the clip.

    >>> boxes = np.array([[left, 5, 20, 10] for left in (0, 10, 20, 50, 60)])
    >>> area = tracked_area([0, 0.1, 0.2, 0.5, 0.6], boxes)
    >>> [each.time_s for each in area.keyframes], area.visible_s
    ([0.0, 0.6], ((0.0, 0.3), (0.5, 0.7)))
    """
    seen_s = np.asarray(times_s, float)
    numbers = np.array([box.numbers if isinstance(box, Box) else box for box in boxes], float)
    if step_s is None and len(seen_s) < 2:
        raise ValueError("A track of one box needs step_s.")
    steps_s = np.median(np.diff(seen_s)) if step_s is None else np.asarray(step_s, float)
    like = [AreaShape.model_validate(_ANY_RECTANGLE)]
    spans_s = track_spans(seen_s, seen_s + steps_s, end_s)
    keyframes = needed_keyframes(seen_s, numbers, like)
    return Area(keyframes=keyframes, visible_s=spans_s, tags=tuple(tags))


def track_spans(times_s: Floats, next_s: Floats, end_s: float) -> tuple[Span, ...]:
    """When a thing was there that was seen at `times_s`, and looked for again at `next_s`."""
    gaps = np.flatnonzero(np.diff(times_s) > _GAP_STEPS * (next_s - times_s)[:-1])
    spans_s = np.c_[times_s[np.r_[0, gaps + 1]], np.minimum(next_s[np.r_[gaps, -1]], end_s)]
    return tuple((start, end) for start, end in spans_s.round(6).tolist())


def needed_keyframes(
    times_s: Floats, numbers: Floats, like: Sequence[AreaShape], tolerance_px: float = TOLERANCE_PX
) -> tuple[Keyframe, ...]:
    """As few as keep every edge and corner so near to the track.

    `numbers` has a row for each time, with the numbers of one shape of `like` after another's.
    """
    columns = np.cumsum([len(part.numbers) for part in like])[:-1]
    edges_px = numbers.copy()
    for part, own in zip(like, np.split(edges_px, columns, axis=1), strict=True):
        if not part.polygon_px:
            own[:, 2:] += own[:, :2]
    kept = _corners_of_path(times_s, edges_px, max(tolerance_px - _ROUNDING_PX, _ROUNDING_PX))
    rounded = np.where(np.abs(numbers[kept]) < _ROUNDING_PX, numbers[kept], numbers[kept].round(2))
    return keyframes_from(times_s[kept], rounded, like)


def keyframes_from(
    times_s: Floats, numbers: Floats, like: Sequence[AreaShape]
) -> tuple[Keyframe, ...]:
    """One for each row of `numbers`."""
    ends = list(accumulate((len(part.numbers) for part in like), initial=0))
    return tuple(
        Keyframe.made_of(
            [part.with_numbers(row[ends[n] : ends[n + 1]]) for n, part in enumerate(like)],
            time_s=round(time_s, 6),
        )
        for time_s, row in zip(times_s.tolist(), numbers.round(7).tolist(), strict=True)
    )


def _corners_of_path(times_s: Floats, edges_px: Floats, tolerance_px: float) -> Indices:
    """Each round keeps the worst row between any two that are kept (Douglas and Peucker's way)."""
    kept = np.unique([0, len(times_s) - 1])
    while True:
        errors_px = np.abs(interpolated(times_s[kept], edges_px[kept], times_s) - edges_px).max(1)
        wrong = np.flatnonzero(errors_px > tolerance_px)
        if not len(wrong):
            return kept
        wrong = wrong[np.argsort(-errors_px[wrong], kind="stable")]
        kept = np.union1d(kept, wrong[np.unique(kept.searchsorted(wrong), return_index=True)[1]])
