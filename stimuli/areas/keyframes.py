"""Where an area is at some times of a clip, and when it is there at all."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Mask
from gazelab.protocols.schema.values import Value
from gazelab.stimuli.areas.keyframe_rows import from_rows
from gazelab.stimuli.areas.shapes import AreaShape, Shapes

TIE_S = 0.00055
"""A frame that begins this much before a time begins at it, since people round to milliseconds."""
_OVERRUN_S = 0.1  # Players round a clip's length.
ClipTime = Annotated[float, Field(ge=0)]
Span = tuple[float, float]


class _Timed(Value):
    time_s: ClipTime


class Keyframe(Shapes, _Timed):
    """An area's shapes at one time, which counts from the clip's first frame."""

    @property
    def form(self) -> str:
        """What must stay the same from one keyframe to the next."""
        return " and ".join(
            f"a polygon of {len(part.polygon_px)} corners"
            if part.polygon_px
            else f"{'an' if part.ellipse else 'a'} {part.kind}"
            for part in self.parts
        )


def _alike(keyframes: tuple[Keyframe, ...]) -> tuple[Keyframe, ...]:
    if any(part.mask is not None for each in keyframes for part in each.parts):
        raise ValueError("a mask cannot move. Give a rectangle, an ellipse or a polygon.")
    form = keyframes[0].form
    for before, after in pairwise(keyframes):
        if after.time_s <= before.time_s:
            raise ValueError(
                f"the keyframe at {after.time_s:g} s follows one at {before.time_s:g} s. List them "
                "in the order of time, each time once."
            )
        if after.form != form:
            raise ValueError(
                f"{form} at {before.time_s:g} s cannot turn into {after.form} at "
                f"{after.time_s:g} s. Give every keyframe the same shapes with as many corners."
            )
    return keyframes


def _one_or_more(spans: Any) -> Any:
    lone = isinstance(spans, list | tuple) and spans and not isinstance(spans[0], list | tuple)
    return [spans] if lone else spans


def _in_order(spans_s: tuple[Span, ...]) -> tuple[Span, ...]:
    for start_s, end_s in spans_s:
        if end_s <= start_s:
            raise ValueError(f"[{start_s:g}, {end_s:g}] does not end after it begins.")
    for (_, end_s), (start_s, _) in pairwise(spans_s):
        if start_s < end_s:
            raise ValueError(
                f"a span begins at {start_s:g} s, but the one before it lasts until {end_s:g} s. "
                "List them in the order of time, without overlap."
            )
    return spans_s


Keyframes = Annotated[
    tuple[Keyframe, ...], Field(min_length=1), BeforeValidator(from_rows), AfterValidator(_alike)
]
Spans = Annotated[
    tuple[tuple[ClipTime, ClipTime], ...],
    Field(min_length=1),
    BeforeValidator(_one_or_more),
    AfterValidator(_in_order),
]


def in_spans(clip_s: Floats, spans_s: Sequence[Span] | None) -> Mask:
    """Which of the frames that begin at these times lie in a span. Without spans, all do.

    >>> in_spans(np.array([0, 2 / 30, 0.5, np.nan]), [(0.067, 0.5)]).tolist()
    [False, True, False, False]
    """
    edges_s = np.ravel(spans_s or (0, np.inf))
    return np.asarray(edges_s.searchsorted(clip_s + TIE_S, "right") % 2 == 1)


def interpolated(times_s: Floats, numbers: Floats, clip_s: Floats) -> Floats:
    """From a row of numbers for each keyframe's time, a row for each of `clip_s`."""
    place = np.interp(clip_s, times_s, np.arange(len(times_s)))
    before = place.astype(np.intp)
    change = numbers[np.minimum(before + 1, len(times_s) - 1)] - numbers[before]
    return np.asarray(numbers[before] + (place - before)[:, None] * change)


def shapes_at(keyframes: Sequence[Keyframe], clip_s: float) -> list[AreaShape]:
    after = int(np.searchsorted([each.time_s for each in keyframes], clip_s))
    around = keyframes[max(after - 1, 0) : after + 1]
    times_s, now_s = np.array([each.time_s for each in around]), np.array([clip_s])
    return [
        same[0].with_numbers(
            interpolated(times_s, np.array([part.numbers for part in same]), now_s)[0].tolist()
        )
        for same in zip(*(each.parts for each in around), strict=True)
    ]


def check_within_clip(appears_s: float, last_s: float, duration_s: float, frames: int) -> None:
    """`last_s` is the latest of an area's times."""
    if last_s > duration_s + max(_OVERRUN_S, duration_s / frames):
        unit = "frames" if last_s <= frames else "milliseconds"
        mistaken = last_s > 2 * duration_s and last_s / 1000 <= duration_s + _OVERRUN_S
        raise GazelabError(
            f"its times reach {last_s:g} s, but the clip ends at {duration_s:g} s. Give seconds "
            f"from the clip's first frame{f', not {unit}' if mistaken else ''}."
        )
    if appears_s + TIE_S >= duration_s:
        raise GazelabError(f"it appears only when the clip has ended, at {duration_s:g} s.")
