"""One trial as it happened: what was on the screen, the raw samples, and what was made of them.

Only the samples around the trial are read, so the length of the session does not matter.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gazelab.analysis.dataset.samples import SessionSamples
from gazelab.analysis.fixations import eye_movements
from gazelab.analysis.fixations.both_eyes import gaze_px
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.pupil.cleaning import clean_pupil
from gazelab.analysis.replay.on_show import OnShow, on_show
from gazelab.analysis.replay.timeline import Timeline, timeline_of
from gazelab.analysis.replay.trial_figures import OneTrial, TrialFigures, trial_figures
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Mask
from gazelab.session.columns import read_fixations
from gazelab.session.folder import Session
from gazelab.session.frames import session_log
from gazelab.session.gaze import FIXATIONS_FILE, Gaze
from gazelab.session.imported import screen_of
from gazelab.session.stretches import Stretch
from gazelab.session.trials import Trial
from gazelab.study import Study

_CONTEXT_S = 3
"""The detector and the pupil's cleaning judge each sample against the seconds around it."""
_SAMPLES_AT_ONCE = 40_000
_FASTEST_HZ = 2000
_TIE_S = 5e-7
_MOVEMENT = ["kind", "onset_s", "duration_s", "x_px", "y_px", "amplitude_deg", "speed_deg_s"]


@dataclass(frozen=True)
class Replay:
    """Times are from the trial's first onset, and positions are in the screen's pixels."""

    trial: Trial
    timeline: Timeline
    parts: int
    """A trial with very many samples comes in several."""
    span_s: tuple[float, float]
    """Of this part."""
    samples: Mapping[str, Floats]
    """A value for each of the tracker's ticks, NaN where lost: `time_s`; `x_px` and `y_px` of the
    eyes together; `pupil` as cleaned, and 1 in `bridged` where it was; and as recorded
    `<eye>_x_px`, `<eye>_y_px` and `<eye>_pupil`. Empty for ready fixations."""
    movements: pd.DataFrame
    """Fixations, saccades, blinks and, on clips, pursuits, whole even past the span's ends."""
    figures: TrialFigures | None
    """None if the trial is in parts, or the study no longer has its scenes."""
    on_show: tuple[OnShow | None, ...]
    """For each of the timeline's images."""


def replay_trial(study: Study, session: Session, number: int, part: int = 1) -> Replay:
    trial = session.trial(number)
    timeline, zero_s = timeline_of(study, session, trial), trial.onset_us / 1e6
    samples = SessionSamples(OneTrial(session.folder, session.info, trial))
    rate_hz = trial.stated_rate_hz or session.info.device.rate_hz or _FASTEST_HZ
    ticks = (timeline.end_s - timeline.start_s) * rate_hz * samples.exist
    parts = int(ticks // _SAMPLES_AT_ONCE) + 1
    if not 1 <= part <= parts:
        raise GazelabError(f"Trial {number} has no part {part}, but {parts} in all.")
    length_s = (timeline.end_s - timeline.start_s) / parts
    start_s, end_s = (timeline.start_s + length_s * each for each in (part - 1, part))

    columns: dict[str, Floats] = {}
    if samples.exist:
        around_s = zero_s + start_s - _CONTEXT_S, zero_s + end_s + _CONTEXT_S
        samples.stretch = Stretch(trial.run, *around_s)
        clips_s = [(zero_s + c.start_s, zero_s + c.end_s) for c in timeline.images if c.is_clip]
        gaze = samples.of_run(trial.run)
        columns, movements = _from_samples(study, session, trial, gaze, clips_s)
        columns["time_s"] = time_s = columns["time_s"] - zero_s
        rows = slice(*np.searchsorted(time_s, (start_s, end_s)))
        columns = {name: values[rows] for name, values in columns.items()}
    else:
        movements = _ready_fixations(session, trial)
    first_s, last_s = start_s, end_s
    if not samples.exist:  # Their times may be made up, and the next trial's follow at once.
        first_s = timeline.steps[0].start_s + _TIE_S
        last_s = max(step.end_s for step in timeline.steps) - _TIE_S
    onset_s = movements["onset_s"] - zero_s
    during = (onset_s < last_s) & (onset_s + movements["duration_s"] > first_s)
    movements = movements.assign(onset_s=onset_s)[during].reindex(columns=_MOVEMENT)
    logs = session_log(session) if any(i.is_clip for i in timeline.images) else {}
    span_s = start_s, end_s
    shown = tuple(
        on_show(study, image, logs.get((number, image.presentation)), trial.onset_us, span_s)
        for image in timeline.images
    )
    readable = all(own or not i.is_clip for own, i in zip(shown, timeline.images, strict=True))
    figures = trial_figures(study, samples) if parts == 1 and readable else None
    movements = movements.reset_index(drop=True)
    return Replay(trial, timeline, parts, span_s, columns, movements, figures, shown)


def _from_samples(
    study: Study, session: Session, trial: Trial, gaze: Gaze, clips_s: list[tuple[float, float]]
) -> tuple[dict[str, Floats], pd.DataFrame]:
    """An eye whose calibration was not accepted is given as recorded, and used for nothing."""
    settings, used = study.protocol.analysis, gaze.only(trial.eyes)
    clock = SampleClock.of(gaze.time_s)
    px = gaze_px(used, clock, as_pro_lab=settings.fixations.method == "tobii-ivt")
    columns = {"time_s": clock.time_s, "x_px": px.real, "y_px": px.imag}
    for eye, own in gaze.eyes_px.items():
        columns[f"{eye}_x_px"], columns[f"{eye}_y_px"] = clock.spread(own).T
    columns |= {f"{eye}_pupil": clock.spread(size) for eye, size in gaze.pupils.items()}
    if used.pupils and len(gaze.time_s) > 1:
        clean = clean_pupil(clock, used.pupils, session.info.device.pupil_unit, settings.pupil)
        bridged = ~clean.measured & ~np.isnan(clean.size)
        columns |= {"pupil": clean.size, "bridged": bridged.astype(float)}
    detect = partial(eye_movements, used, screen_of(session, trial.run), **dict(settings.fixations))
    if not clips_s:
        return columns, detect()
    still, moving = detect(), detect(pursuit=True)  # As in the analysis, only clips are pursued.
    found = still[~_overlaps(still, clips_s)], moving[_overlaps(moving, clips_s)]
    records = [row for each in found for row in each.to_dict("records")]
    return columns, pd.DataFrame(records, columns=moving.columns).sort_values("onset_s")


def _overlaps(movements: pd.DataFrame, spans_s: list[tuple[float, float]]) -> Mask:
    onset_s, duration_s = movements[["onset_s", "duration_s"]].to_numpy(float).T[..., None]
    start_s, end_s = np.transpose(spans_s)
    return np.asarray(((onset_s < end_s) & (onset_s + duration_s > start_s)).any(axis=1))


def _ready_fixations(session: Session, trial: Trial) -> pd.DataFrame:
    table = pd.DataFrame(read_fixations(session.folder / FIXATIONS_FILE))
    table = table[table["run"] == trial.run].sort_values("onset_us")
    times_s = {f"{name}_s": table[f"{name}_us"] / 1e6 for name in ("onset", "duration")}
    return table.assign(kind="fixation", amplitude_deg=np.nan, **times_s)
