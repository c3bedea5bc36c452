"""The public detectors: checked arrays in, tables out."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazelab.analysis.fixations import both_eyes, movements
from gazelab.analysis.fixations.movements import detector
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import Trace, as_points
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Screen
from gazelab.session.gaze import Gaze

_KINDS = np.array(["fixation", "pursuit", "saccade", "blink", "lost", "other"], object)
_FIXATION, _PURSUIT, _SACCADE, _BLINK, _LOST, _OTHER = range(len(_KINDS))


def detect_fixations(
    time_s: ArrayLike,
    x_deg: ArrayLike,
    y_deg: ArrayLike,
    *,
    method: str = "adaptive",
    start: str = "settled",
    min_saccade_deg: float = 0,
) -> pd.DataFrame:
    """The fixations of one recording, in time order. NaN, and a sample that never came, is loss.

    `method` is "adaptive", "tobii-ivt" or "idt". With `start="landing"` a fixation takes in the
    wobble after its saccade. Fixations that a saccade under `min_saccade_deg` parts become one.

    The columns are the inclusive `first_sample` and `last_sample`, `onset_s`, `duration_s`,
    `x_deg`, `y_deg` and `lost_samples`.

    >>> time_s = np.arange(60) / 60
    >>> table = detect_fixations(time_s, np.where(time_s < 0.5, -3, 4), np.zeros(60))
    >>> table[["first_sample", "last_sample", "x_deg"]].to_numpy().tolist()
    [[0.0, 29.0, -3.0], [31.0, 59.0, 4.0]]
    """
    detect = detector(method, start, min_saccade_deg)
    trace = _trace(time_s, x_deg, y_deg)
    fixations = detect(trace)
    deg = fixations.centres(trace.deg)
    columns = _span_columns(trace, fixations.spans)
    columns |= {"x_deg": deg.real, "y_deg": deg.imag, "lost_samples": _lost(trace, fixations.spans)}
    return pd.DataFrame(columns, copy=False)


def classify_samples(
    time_s: ArrayLike,
    x_deg: ArrayLike,
    y_deg: ArrayLike,
    *,
    method: str = "adaptive",
    start: str = "settled",
    min_saccade_deg: float = 0,
) -> NDArray[Any]:
    """A label for each sample: "fixation", "pursuit", "saccade", "blink", "lost" or "other".

    A sample without a position is "blink" or "lost", even where a fixation or pursuit bridges it.
    "other" is tracked gaze in no event, such as the lid's movement beside a blink. The keywords
    are those of `detect_fixations`.

    >>> time_s = np.arange(120) / 60
    >>> labels = classify_samples(time_s, np.where(time_s < 1, -3, 5 * time_s), np.zeros(120))
    >>> labels[[30, 60, 90]].tolist()
    ['fixation', 'saccade', 'pursuit']
    """
    detect = detector(method, start, min_saccade_deg)
    trace = _trace(time_s, x_deg, y_deg)
    found = detect.movements(trace, pursuit=True)
    length, looks = len(trace.deg), found.looks.spans
    kinds = np.full(length, _OTHER, np.int8)
    kinds[found.saccades.mask(length)] = _SACCADE
    kinds[looks.mask(length)] = np.where(found.looks.pursued, _PURSUIT, _FIXATION).repeat(
        looks.lengths
    )
    kinds[np.isnan(trace.deg.real)] = _LOST
    kinds[found.blinks.mask(length) & (kinds >= _LOST)] = _BLINK
    labels: NDArray[Any] = _KINDS[
        kinds if trace.clock.arrived is None else kinds[trace.clock.arrived]
    ]
    return labels


def eye_movements(
    gaze: Gaze,
    screen: Screen,
    *,
    method: str = "adaptive",
    start: str = "settled",
    min_saccade_deg: float = 0,
    pursuit: bool = False,
) -> pd.DataFrame:
    """Fixations, saccades and blinks in order of onset, from both eyes together.

    Besides the columns of `detect_fixations`, with positions as screen pixels `x_px` and `y_px`,
    each row has its `kind`. A saccade has the next fixation's position and an `amplitude_deg`.
    A short blink that a fixation bridges has its own row as well, so the two overlap.

    With `pursuit`, smooth pursuits have rows too, at their mean position, and every row gains
    `start_x_px`, `start_y_px`, `end_x_px`, `end_y_px` and, for a pursuit, `speed_deg_s`.
    """
    detect = detector(method, start, min_saccade_deg)
    clock = SampleClock.of(gaze.time_s)
    px = both_eyes.gaze_px(gaze, clock, as_pro_lab=method.casefold() == "tobii-ivt")
    sight = both_eyes.sight(gaze, px, clock, screen)
    if len(px):
        # One distance for the whole run: the measured one is noisy, and would shake the gaze.
        screen = replace(screen, distance_mm=float(np.median(sight.distance_mm[::10])))
    trace = Trace(clock, as_points(*screen.to_deg(px.real, px.imag)), sight)

    found = detect.movements(trace, pursuit=pursuit)
    looks, leaves, blinks = found.looks.spans, found.leaves, len(found.blinks.start)
    spans = Spans(*map(np.concatenate, zip(looks, found.saccades, found.blinks, strict=True)))
    kinds = np.r_[
        np.where(found.looks.pursued, _PURSUIT, _FIXATION),
        np.full(len(leaves), _SACCADE),
        np.full(blinks, _BLINK),
    ]
    starts, means, ends = movements.places(trace, found.looks, px)
    nowhere = np.full(blinks, complex(np.nan, np.nan))
    places = np.concatenate((means, starts[leaves + 1], nowhere))
    starts, ends = (
        np.concatenate((starts, ends[leaves], nowhere)),
        np.concatenate((ends, starts[leaves + 1], nowhere)),
    )
    moves = (kinds == _PURSUIT) | (kinds == _SACCADE)
    from_mm, to_mm = (
        as_points(*screen.to_mm(p.real[moves], p.imag[moves])) for p in (starts, ends)
    )
    amplitude_deg = np.full(len(kinds), np.nan)
    amplitude_deg[moves] = sight.angle_deg(from_mm, to_mm, spans.start[moves])

    columns = {
        "kind": _KINDS[kinds],
        **_span_columns(trace, spans),
        "x_px": places.real,
        "y_px": places.imag,
        "amplitude_deg": amplitude_deg,
        "lost_samples": _lost(trace, spans),
    }
    if pursuit:
        columns |= {
            "start_x_px": starts.real,
            "start_y_px": starts.imag,
            "end_x_px": ends.real,
            "end_y_px": ends.imag,
            "speed_deg_s": np.append(
                found.looks.speed_deg_s, np.full(len(leaves) + blinks, np.nan)
            ),
        }
    order = spans.start.argsort(kind="stable")
    return pd.DataFrame({name: values[order] for name, values in columns.items()}, copy=False)


def _trace(time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike) -> Trace:
    time, x, y = _numbers(time_s, "time_s"), _numbers(x_deg, "x_deg"), _numbers(y_deg, "y_deg")
    if not len(time) == len(x) == len(y):
        raise GazelabError(
            f"time_s, x_deg and y_deg have {len(time)}, {len(x)} and {len(y)} values. "
            "Give one of each for every sample, with NaN where the gaze was lost."
        )
    clock = SampleClock.of(time)
    return Trace(clock, clock.spread(as_points(x, y)))


def _numbers(values: Any, name: str) -> Floats:
    try:
        if np.asarray(values).dtype.kind in "mMc":
            raise TypeError(f"found {np.asarray(values).dtype}")
        if isinstance(values, np.ma.MaskedArray):
            values = np.where(values.mask, np.nan, values.data)
        numbers = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise GazelabError(f"{name} must be plain numbers, with NaN for lost ({error}).") from error
    if numbers.ndim != 1:
        raise GazelabError(f"{name} has the shape {numbers.shape}. Give one number per sample.")
    return numbers


def _span_columns(trace: Trace, spans: Spans) -> dict[str, NDArray[Any]]:
    samples = trace.clock.samples(spans)
    return {
        "first_sample": samples.start,
        "last_sample": samples.stop - 1,
        "onset_s": trace.clock.time_s[spans.start],
        "duration_s": trace.clock.durations_s(spans),
    }


def _lost(trace: Trace, spans: Spans) -> NDArray[Any]:
    return spans.lengths - spans.among(trace.seen).lengths
