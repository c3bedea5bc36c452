"""The curves of the trials that an effect is about: looks at its area, or the pupil."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np
import pandas as pd

from gazelab.analysis.areas.shown_areas import ShownAreas
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.dataset.responses import TRIAL
from gazelab.analysis.dataset.trial_tables import TRIAL_ID
from gazelab.analysis.effects.selection import require
from gazelab.analysis.pupil.measures import COURSE_STEP_S
from gazelab.analysis.time_course.bins import Stretches, binned
from gazelab.analysis.time_course.curves import Curves
from gazelab.errors import ArgumentError
from gazelab.geometry import Floats, Indices, Mask
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.pupil import PUPIL_MEASURES
from gazelab.session.imported import has_onsets
from gazelab.session.trials import Trial
from gazelab.stimuli.scenes import Scene

_SAME_MOMENT_S = 0.05
_PUPILS_AT_ONCE = 2000
"""A trial has many more steps of its pupil than looks, so these are binned a part at a time."""
_FEWEST_TRIALS = 0.05
"""A course ends where a smaller share of its trials is still running."""


class TrialCurves:
    """Makes them for any effect of one study. What is worked out for one serves the next."""

    def __init__(self, dataset: Dataset, scenes: Mapping[str, Scene]) -> None:
        self._dataset, self._areas = dataset, ShownAreas(dataset, scenes)
        self._settings = dataset.study.protocol.analysis.time_course
        self._in_clip = cache(self._looks_in_clip)

    def of(self, effect: Effect, rows: pd.DataFrame, align: str) -> tuple[Curves, range]:
        """The curves of these rows of the observations, and the numbers of their bins.

        If there is none, an `ArgumentError` says why.
        """
        if rows.empty:
            raise ArgumentError("The effect selects no trial. Its reason in effects.csv says why.")
        is_pupil = effect.measure in PUPIL_MEASURES
        if is_pupil:
            why = rows["pupil_missing"].mode()
            rows = _some(
                rows[rows[effect.measure].notna()], f"a pupil ({', '.join(why) or 'none'})"
            )
        else:
            rows = _some(rows[rows["area"].notna()], "an area")
            rows = _some(rows[self._timed[self._index(rows)]], "fixations with onsets")
        zero_s: Floats = np.zeros(len(rows))
        if not is_pupil and "appeared_s" in rows:
            _some(rows[rows["appeared_s"].notna()], "an area that appeared")
        if align == "response":
            zero_s = self._responses_s[self._index(rows)]
            rows, zero_s = _some(rows[zero_s >= 0], "a timed response"), zero_s[zero_s >= 0]
        elif align == "appearance" and "appeared_s" in rows:  # On a still image, it is the onset.
            if is_pupil and not effect.areas:
                raise ArgumentError("Give the effect the area whose appearance is time zero.")
            rows = _some(rows[rows["appeared_s"].notna()], "an area that appeared")
            zero_s = rows["appeared_s"].to_numpy(float)

        require(rows, filter(None, [effect.sampled]))
        index = self._index(rows)
        until_s = self._dataset.trials["trial_duration_s"].to_numpy()[index]
        if is_pupil:
            until_s = self._pupil_until_s(index, until_s, zero_s)
        # Nobody looks at an area before it has appeared.
        first_s = -zero_s if is_pupil or align != "appearance" else np.zeros(len(rows))
        bins = self._bins(first_s, until_s - zero_s)

        def in_bins(at: Indices) -> Floats:
            found = self._pupil(index[at]) if is_pupil else self._looks(rows["area"], index)
            row, own_zero_s = found.row, zero_s[at][found.row]
            end_s = np.minimum(found.end_s, until_s[at][row])
            stretches = Stretches(row, found.start_s - own_zero_s, end_s - own_zero_s, found.value)
            return binned(stretches, len(at), bins, self._settings.bin_s)

        parts = np.array_split(np.arange(len(rows)), 1 + is_pupil * len(rows) // _PUPILS_AT_ONCE)
        items = rows[effect.sampled] if effect.sampled else pd.Series(0, rows.index)
        curves = Curves(
            np.concatenate([in_bins(at) for at in parts]),
            pd.factorize(rows["participant"])[0],
            pd.factorize(items, use_na_sentinel=False)[0],
            np.asarray(rows["level"].cat.codes, np.intp),
        )
        return curves, bins

    def _bins(self, first_s: Floats, last_s: Floats) -> range:
        span_s = np.array(
            [np.quantile(first_s, _FEWEST_TRIALS), np.quantile(last_s, 1 - _FEWEST_TRIALS)]
        )
        span_s = span_s.clip(*self._settings.window_s or (-np.inf, np.inf))
        if not (bins := range(*np.rint(span_s / self._settings.bin_s).astype(int))):
            raise ArgumentError("The trials do not fill one bin of the time course's window.")
        return bins

    def _pupil_until_s(self, index: Indices, duration_s: Floats, zero_s: Floats) -> Floats:
        """The pupil is followed past the offset only to time zero, or to the end of a window."""
        pupil = self._dataset.study.protocol.analysis.pupil
        window_end_s, course_end_s = (
            (each.window_s or (0, 0))[1] for each in (pupil, self._settings)
        )
        wanted_s = np.maximum(duration_s, zero_s + course_end_s).clip(window_end_s)
        return np.asarray(
            wanted_s.clip(max=COURSE_STEP_S * self._dataset.pupil_courses.steps[index])
        )

    def _index(self, table: pd.DataFrame) -> Indices:
        return self._dataset.trial_index(table)

    def _pupil(self, index: Indices) -> Stretches:
        courses = self._dataset.pupil_courses
        row, nth, at = _runs(courses.steps, index)
        return Stretches(row, nth * COURSE_STEP_S, (nth + 1) * COURSE_STEP_S, courses.change[at])

    def _looks(self, named: pd.Series, index: Indices) -> Stretches:
        """Saccades, blinks and lost gaze are no look, at the area or anywhere else."""
        moving = self._dataset.in_motion[index]
        stills = np.flatnonzero(~moving)
        found = self._fixations(named.iloc[stills], index[stills])
        parts = [found._replace(row=stills[found.row])]
        areas = named.to_numpy()
        for row in np.flatnonzero(moving)[index[moving].argsort()]:
            own = self._in_clip(index[row], areas[row])
            parts.append(own._replace(row=own.row + row))
        return Stretches._make(map(np.concatenate, zip(*parts, strict=True)))

    def _looks_in_clip(self, row: int, area: str) -> Stretches:
        """Sample by sample, with no value while the area is not visible."""
        gaze, region = self._dataset.clip_gaze(row), self._areas.named(row, area)
        value: Indices = np.full(len(gaze.time_s), -1)
        if region:
            frames = gaze.frames
            visible = region.visible(frames.clip_s)[frames.index_at(gaze.time_s)]
            inside = self._areas.contains(row, area, gaze.x_px, gaze.y_px, gaze.clip_s)
            value = np.where(visible & (gaze.look >= 0), np.asarray(inside, int), -1)
        # Like samples in a row become one stretch, so that a whole study's fit in memory.
        first = np.flatnonzero(np.diff(value, prepend=-2))
        last = np.r_[first[1:], len(value)][: len(first)] - 1
        first, last = first[value[first] >= 0], last[value[first] >= 0]
        end_s = gaze.time_s[last] + gaze.duration_s[last]
        return Stretches(np.zeros_like(first), gaze.time_s[first], end_s, value[first] * 1.0)

    def _fixations(self, named: pd.Series, index: Indices) -> Stretches:
        fixations = self._dataset.during["fixations"]
        fixations = fixations[[*TRIAL_ID, "x_px", "y_px", "onset_s", "duration_s"]]
        of_trial = self._index(fixations)
        row, _, at = _runs(np.bincount(of_trial, minlength=len(self._dataset.trials)), index)
        own, inside = fixations.iloc[of_trial.argsort(kind="stable")[at]], np.empty(len(at))
        codes, areas = pd.factorize(named)
        for code, area in enumerate(areas):
            of_area = codes[row] == code
            found = self._areas.rows_inside(own[of_area], area)
            inside[of_area] = found.to_numpy(float, na_value=np.nan)
        onset_s = own["onset_s"].to_numpy()
        return Stretches(row, onset_s, onset_s + own["duration_s"].to_numpy(), inside)

    @cached_property
    def _timed(self) -> Mask:
        """For each presentation, whether its times are real."""
        sessions = self._dataset.read_sessions
        return np.array(
            [has_onsets(s, trial.run) for s in sessions for trial, _ in s.presentations]
        )

    @cached_property
    def _responses_s(self) -> Floats:
        """From each presentation's onset to its trial's main response, if a participant gave it."""
        dataset, responses = self._dataset, self._dataset.responses
        given = (
            responses["main_response"] & responses["response_included"] & responses["rt_s"].notna()
        )
        timed = dataset.trials[TRIAL].merge(
            responses.loc[given, [*TRIAL, "time_s", "rt_s"]], "left"
        )
        shown = (pair for session in dataset.read_sessions for pair in session.presentations)
        return np.array(
            [
                time_s - (each.onset_us - trial.onset_us) / 1e6
                if _is_onset(trial, time_s - rt_s)
                else np.nan
                for (trial, each), time_s, rt_s in zip(
                    shown, timed["time_s"], timed["rt_s"], strict=True
                )
            ]
        )


def _is_onset(trial: Trial, time_s: float) -> bool:
    """Some logs give a reaction time but not its moment. Then it leads back to no onset."""
    onsets_us = (each.onset_us for part in (trial.presentations, trial.steps) for each in part)
    return any(abs((us - trial.onset_us) / 1e6 - time_s) < _SAME_MOMENT_S for us in onsets_us)


def _some(rows: pd.DataFrame, what: str) -> pd.DataFrame:
    if rows.empty:
        raise ArgumentError(f"None of the effect's trials has {what}.")
    return rows


def _runs(lengths: Indices, wanted: Indices) -> tuple[Indices, Indices, Indices]:
    """Of runs laid end to end, each element of the wanted ones: whose, which, and where it is."""
    counts = lengths[wanted]
    row = np.arange(len(wanted)).repeat(counts)
    nth = np.arange(len(row)) - (counts.cumsum() - counts)[row]
    return row, nth, (lengths.cumsum() - lengths)[wanted][row] + nth
