"""One session's pupil, presentation by presentation: its measures, and its traces to look at."""

from collections.abc import Iterator
from itertools import count, pairwise

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays
from gazelab.analysis.dataset.samples import PresentationTables, SessionSamples
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.pupil.cleaning import POSSIBLE_MM, clean_pupil
from gazelab.analysis.pupil.measures import (
    IMPOSSIBLE,
    NOT_RECORDED,
    READY_FIXATIONS,
    Showing,
    measure_pupil,
    without_pupil,
)
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.session.gaze import Gaze
from gazelab.session.quality import TrialGaze

_SHOWN_BEFORE_S = 1


def session_pupil(samples: SessionSamples, settings: AnalysisSettings) -> Arrays:
    """What `measure_pupil` gives, for all of a session's presentations."""
    if not samples.exist:
        return without_pupil(len(samples.session.presentations), READY_FIXATIONS)
    unit, parts = samples.session.info.device.pupil_unit, []
    for gaze, showings in _stretches(samples, settings):
        sizes = np.concatenate([[], *(size[~np.isnan(size)] for size in gaze.pupils.values())])
        if not len(sizes) or len(gaze.time_s) < 2:
            parts.append(without_pupil(len(showings), NOT_RECORDED))
        elif unit == "mm" and np.mean((sizes >= POSSIBLE_MM[0]) & (sizes <= POSSIBLE_MM[1])) < 0.5:
            parts.append(without_pupil(len(showings), IMPOSSIBLE))
        else:
            clean = clean_pupil(SampleClock.of(gaze.time_s), gaze.pupils, unit, settings.pupil)
            parts.append(measure_pupil(clean, showings, settings.pupil))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def pupil_traces(samples: SessionSamples, settings: AnalysisSettings) -> PresentationTables:
    """A row for each of the tracker's ticks, from before the baseline to the last that is used."""
    unit, places = samples.session.info.device.pupil_unit, count()
    before_s = max(_SHOWN_BEFORE_S, settings.pupil.baseline_s)
    for gaze, showings in _stretches(samples, settings):
        clock = SampleClock.of(gaze.time_s)
        clean = clean_pupil(clock, gaze.pupils, unit, settings.pupil)
        raw = {f"raw_{eye}": clock.spread(size) for eye, size in gaze.pupils.items()}
        bridged = ~clean.measured & ~np.isnan(clean.size)
        whole = pd.DataFrame({**raw, "cleaned": clean.size, "bridged": bridged, "unit": unit})
        for onset_s, _, reach_s, _ in showings:
            rows = slice(*np.searchsorted(clean.time_s, (onset_s - before_s, reach_s)))
            trace = whole.iloc[rows].reset_index(drop=True)
            trace.insert(0, "time_s", (clean.time_s[rows] - onset_s).round(6).ravel())
            yield next(places), trace


def _stretches(
    samples: SessionSamples, settings: AnalysisSettings
) -> Iterator[tuple[Gaze, list[Showing]]]:
    """A pupil is slow, so a window may reach past the offset, as far as the next trial's onset."""
    next_trial_s = {
        trial.number: later.onset_us / 1e6
        for trial, later in pairwise(samples.session.trials)
        if later.run == trial.run and later.onset_us > trial.onset_us
    }
    window_end_s, course_end_s = (
        (each.window_s or (0, 0))[1] for each in (settings.pupil, settings.time_course)
    )

    def showing(each: TrialGaze) -> Showing:
        onset_s = each.presentation.onset_us / 1e6
        offset_s = onset_s + each.duration_s
        limit_s = max(offset_s, next_trial_s.get(each.trial.number, np.inf))
        last_s = max([onset_s, *(response.time_us / 1e6 for response in each.trial.responses)])
        reach_s = max(offset_s, onset_s + window_end_s, last_s + course_end_s)
        return Showing(onset_s, offset_s, min(reach_s, limit_s), limit_s)

    for _, shown in samples.stretches():
        showings = [showing(each) for each in shown]
        start_s = min(each.onset_s for each in showings) - settings.pupil.baseline_s
        end_s = max(each.reach_s for each in showings)
        yield samples.around(shown[0], start_s, end_s), showings
