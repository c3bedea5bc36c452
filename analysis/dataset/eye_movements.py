"""One session's eye movements and data quality, presentation by presentation."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays
from gazelab.analysis.dataset.clip_frames import TIE_S, in_motion
from gazelab.analysis.dataset.samples import SessionSamples
from gazelab.analysis.fixations import eye_movements
from gazelab.analysis.fixations.both_eyes import gaze_px
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.spans import Spans
from gazelab.files import sha256
from gazelab.geometry import Floats, Indices, Screen
from gazelab.protocols.schema.analysis import FixationSettings
from gazelab.protocols.steps import ImageId
from gazelab.session.columns import read_fixations
from gazelab.session.events import EVENTS_FILE
from gazelab.session.folder import PROTOCOL_FILE, Session
from gazelab.session.frames import FRAMES_FILE
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE, Gaze
from gazelab.session.imported import has_onsets, screen_of
from gazelab.session.quality import TrialGaze

_REACTION_S = 0.04  # No eye answers an image sooner.
_ENDS = "start_x_px", "start_y_px", "end_x_px", "end_y_px"
_MEASURES = "onset_s", "duration_s", "x_px", "y_px", "amplitude_deg", "speed_deg_s", *_ENDS


class _Quality(NamedTuple):
    trial_duration_s: float
    samples: float = np.nan
    rate_hz: float = np.nan
    invalid_percent: float = np.nan
    loss_percent: float = np.nan
    rms_s2s_deg: float = np.nan


class _Window(NamedTuple):
    """A presentation, on the clock of its run."""

    onset_s: float
    duration_s: float
    under_way_s: float
    """A movement that began before this was under way at the onset."""


_Measured = tuple[list[_Quality], Arrays, Indices]
"""Of presentations in a row: their quality, all their movements, and how many each has."""


def session_hashes(session: Session) -> dict[str, str]:
    names = GAZE_FILE, FIXATIONS_FILE, FRAMES_FILE, EVENTS_FILE, PROTOCOL_FILE
    return {n: sha256(session.folder / n) for n in names if (session.folder / n).exists()}


def measure_session(
    samples: SessionSamples, method: FixationSettings, clips: frozenset[ImageId] = frozenset()
) -> Arrays:
    """Arrays with named fields: the `quality` of each presentation, and all their `movements`.

    `movement_counts` says how many movements each has. These are in screen pixels, cut to their
    presentation and timed from its onset. Pursuit is looked for while one of `clips` is on show.
    """
    session = samples.session
    found = _from_samples(samples, method, clips) if samples.exist else _from_fixations(session)
    quality, moved, counts = zip(*found, strict=True)
    columns = {name: np.concatenate([each[name] for each in moved]) for name in moved[0]}
    fields = [(name, values.dtype) for name, values in columns.items()]
    return {
        "quality": np.array(list(chain(*quality)), [(name, float) for name in _Quality._fields]),
        "movements": np.rec.fromarrays(list(columns.values()), fields),
        "movement_counts": np.concatenate(counts),
    }


def _from_samples(
    samples: SessionSamples, method: FixationSettings, clips: frozenset[ImageId]
) -> Iterator[_Measured]:
    for gaze, shown in samples.stretches():
        screen = screen_of(samples.session, shown[0].trial.run)
        moving = [in_motion(each.trial, each.presentation, clips) for each in shown]
        detected = {pursuit: _detect(gaze, screen, method, pursuit) for pursuit in set(moving)}
        for pursuit, pairs in groupby(zip(shown, moving, strict=True), itemgetter(1)):
            alike, (found, steps) = [each for each, _ in pairs], detected[pursuit]
            moved, counts = _within(found, map(_window, alike))
            for each, stop, count in zip(alike, counts.cumsum(), counts, strict=True):
                if pursuit:
                    own = {name: values[stop - count : stop] for name, values in moved.items()}
                    _place_cut_pursuits(own, each, screen)
            own_steps = (steps[gaze.time_s.searchsorted(each.gaze.time_s)] for each in alike)
            yield list(map(_quality, alike, own_steps)), moved, counts


def _detect(
    gaze: Gaze, screen: Screen, method: FixationSettings, pursuit: bool
) -> tuple[Arrays, Floats]:
    table = eye_movements(gaze, screen, **dict(method), pursuit=pursuit)
    unknown = np.full(len(table), np.nan)
    found = {name: np.asarray(table.get(name, unknown), float) for name in _MEASURES}
    found["kind"] = table["kind"].to_numpy("U8")
    return found, _fixation_steps_deg(gaze, screen, table[table["kind"] == "fixation"])


def _place_cut_pursuits(moved: Arrays, shown: TrialGaze, screen: Screen) -> None:
    """A pursuit that the onset or the offset cut gets the places of the part that is left."""
    start_s, end_s = moved["onset_s"], moved["onset_s"] + moved["duration_s"]
    cut = (start_s == 0) | (end_s > shown.duration_s - TIE_S)
    onset_s = shown.presentation.onset_us / 1e6
    for row in np.flatnonzero(cut & (moved["kind"] == "pursuit")):
        gaze = shown.gaze.between(onset_s + start_s[row], onset_s + end_s[row])
        clock = SampleClock(gaze.time_s, 1 / (shown.rate_hz or 1), None)
        px = gaze_px(gaze, clock, as_pro_lab=False)
        if len(px := px[~np.isnan(px)]):
            for prefix, place in (("", px.mean()), ("start_", px[0]), ("end_", px[-1])):
                moved[f"{prefix}x_px"][row], moved[f"{prefix}y_px"][row] = place.real, place.imag
            ends_deg = screen.to_deg(px[[0, -1]].real, px[[0, -1]].imag)
            moved["amplitude_deg"][row] = np.hypot(*np.diff(ends_deg)[:, 0])


def _window(each: TrialGaze) -> _Window:
    onset_s = each.presentation.onset_us / 1e6
    # What holds the first sample was under way, even if the recording only starts there.
    under_way_s = min([onset_s + _REACTION_S, *each.gaze.time_s[:1]]) + TIE_S
    return _Window(onset_s, each.duration_s, under_way_s)


def _quality(each: TrialGaze, steps_deg: Floats) -> _Quality:
    steps_deg = steps_deg[np.isfinite(steps_deg)]
    return _Quality(
        each.duration_s,
        len(each.gaze.time_s),
        each.rate_hz or np.nan,
        each.invalid_percent,
        each.loss_percent,
        float(np.sqrt(np.mean(steps_deg**2))) if steps_deg.size else np.nan,
    )


def _fixation_steps_deg(gaze: Gaze, screen: Screen, fixations: Any) -> NDArray[Any]:
    """Each eye's step to each sample from the one before, NaN outside fixations."""
    first, last = (fixations[name].to_numpy(int) for name in ("first_sample", "last_sample"))
    steps = np.full((len(gaze.time_s), len(gaze.eyes_px)), np.nan)
    for column, px in enumerate(gaze.eyes_px.values()):
        steps[1:, column] = np.hypot(*np.diff(screen.to_deg(px[:, 0], px[:, 1])))
    steps[~Spans(first + 1, last + 1).mask(len(steps))] = np.nan
    return steps


def _from_fixations(session: Session) -> Iterator[_Measured]:
    columns = read_fixations(session.folder / FIXATIONS_FILE)
    for run, pairs in groupby(session.presentations, lambda pair: pair[0].run):
        rows = np.flatnonzero(columns["run"] == run)
        found = dict.fromkeys(_MEASURES, np.full(len(rows), np.nan)) | {
            "onset_s": columns["onset_us"][rows] / 1e6,
            "duration_s": columns["duration_us"][rows] / 1e6,
            "x_px": columns["x_px"][rows],
            "y_px": columns["y_px"][rows],
            "kind": np.full(len(rows), "fixation"),
        }
        tie_s, windows = TIE_S if has_onsets(session, run) else -np.inf, []
        for _, shown in pairs:
            onset_s = shown.onset_us / 1e6
            duration_s = (shown.offset_us or shown.onset_us) / 1e6 - onset_s
            windows.append(_Window(onset_s, duration_s, onset_s + tie_s))
        yield [_Quality(each.duration_s) for each in windows], *_within(found, windows)


def _within(found: Arrays, windows: Iterable[_Window]) -> tuple[Arrays, Indices]:
    """The movements in each window, cut to it and one window after another, and how many."""
    onset_s, duration_s, under_way_s = np.array(list(windows)).T
    # These bounds hold also for movements that overlap or are out of order.
    first = np.maximum.accumulate(found["onset_s"] + found["duration_s"]).searchsorted(onset_s)
    stop = np.minimum.accumulate(found["onset_s"][::-1])[::-1].searchsorted(onset_s + duration_s)
    near = (stop - first).clip(0)
    window = np.arange(len(near)).repeat(near)
    rows = np.arange(near.sum()) + (first + near - near.cumsum())[window]
    start_s = found["onset_s"][rows] - onset_s[window]
    end_s = np.minimum(start_s + found["duration_s"][rows], duration_s[window])
    start_s = np.maximum(start_s, 0)
    kept = end_s - start_s > 1e-6
    rows, window = rows[kept], window[kept]
    cut = {name: values[rows] for name, values in found.items()} | {
        "onset_s": start_s[kept],
        "duration_s": (end_s - start_s)[kept],
        "at_onset": found["onset_s"][rows] < under_way_s[window],
    }
    return cut, np.bincount(window, minlength=len(near))
