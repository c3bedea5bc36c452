"""How well a session went, for the operator and for the analysis alike."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.folder import Session
from gazelab.session.gaze import (
    FIXATIONS_FILE,
    Gaze,
    measured_rate_hz,
    read_gaze,
    steady_rate_hz,
)
from gazelab.session.trials import Playback, Presentation, Trial

Topic = Literal[
    "trials",
    "loss",
    "calibration",
    "accuracy",
    "drift",
    "late frames",
    "clip frames",
    "rate",
    "display area",
    "markers",
]
MOST_LATE_PERCENT = 5
MOST_LATE_IN_TRIAL_PERCENT = 20
MOST_FAULTY_PERCENT = 1
MOST_FAULTY_IN_CLIP_PERCENT = 5
"""Of a clip's frames, those that were dropped or decoded late."""
NO_GAZE = Gaze(np.empty(0), {}, {})
_MOSTLY_LOST_PERCENT = 50
_RATE_TOLERANCE = 0.1
_FLASH_S = 0.25
"""A shorter presentation has so few samples that the time around it is looked at too."""


@dataclass(frozen=True)
class TrialGaze:
    """The samples of one of a trial's presentations."""

    trial: Trial
    presentation: Presentation
    gaze: Gaze
    duration_s: float
    invalid_percent: float
    """Of the samples received."""
    loss_percent: float
    """Of the samples expected, which also shows those that never arrived."""
    rate_hz: float
    """The rate in force, which sets how many are expected; 0 if it is unknown."""


def trial_gaze(session: Session, runs: Mapping[int, Gaze]) -> list[TrialGaze]:
    """Assign a session's samples to its trials' presentations, by time."""
    measured_hz: dict[int, float] = {}  # By run, where the samples belie the stated rate.
    usual_hz = {
        run: session.info.device.rate_hz or measured_rate_hz(gaze.time_s)
        for run, gaze in runs.items()
    }
    assigned = []
    for trial, shown in session.presentations:
        run = runs.get(trial.run, NO_GAZE)
        onset_s = shown.onset_us / 1e6
        last_us = 1e6 * run.time_s[-1] if len(run.time_s) else shown.onset_us
        end_s = session.end_us(trial, shown, last_us) / 1e6
        gaze = run.between(onset_s, end_s).only(trial.eyes)
        invalid = gaze.loss_percent(0, 0)
        # A tracker can leave its rate without saying so, as some do when they calibrate.
        stated_hz = trial.stated_rate_hz or usual_hz.get(trial.run, 0)
        if steady_hz := steady_rate_hz(gaze.time_s):
            if _same_rate(steady_hz, stated_hz):
                measured_hz.pop(trial.run, None)
            elif not _same_rate(steady_hz, measured_hz.get(trial.run, 0)):
                measured_hz[trial.run] = round(steady_hz, 1)
        rate_hz = measured_hz.get(trial.run, stated_hz)
        loss = gaze.loss_percent(end_s - onset_s, rate_hz)
        if 0 < end_s - onset_s < _FLASH_S:
            around = run.between(onset_s - _FLASH_S, end_s + _FLASH_S).only(trial.eyes)
            loss = min(loss, around.loss_percent(end_s - onset_s + 2 * _FLASH_S, rate_hz))
        assigned.append(TrialGaze(trial, shown, gaze, end_s - onset_s, invalid, loss, rate_hz))
    return assigned


def _same_rate(one_hz: float, other_hz: float) -> bool:
    return abs(one_hz - other_hz) <= _RATE_TOLERANCE * other_hz


@dataclass(frozen=True)
class SessionQuality:
    """A session's headline figures, None where unknown, and what about them is doubtful."""

    finished_trials: int
    planned_trials: int
    loss_percent: float | None
    accuracy_deg: float | None
    drift_deg: float | None
    late_frames_percent: float | None
    findings: tuple[tuple[Topic, str], ...]
    playback: Playback | None = None
    """Of all its clips together."""

    @property
    def concerns(self) -> tuple[str, ...]:
        return tuple(text for _, text in self.findings)

    @property
    def verdict(self) -> str:
        return "; ".join(self.concerns) or "good"


class SampledFigures(NamedTuple):
    """For each of a session's presentations, or empty if it has no samples."""

    losses_percent: Sequence[float]
    rates_hz: Sequence[float]


def sampled_figures(session: Session) -> SampledFigures:
    sampled = []
    if session.main_trials and not (session.folder / FIXATIONS_FILE).exists():
        sampled = trial_gaze(session, read_gaze(session.folder, session.info.screen))
    return SampledFigures([t.loss_percent for t in sampled], [t.rate_hz for t in sampled])


def session_quality(session: Session, protocol: Protocol) -> SessionQuality:
    """Read a session's samples, and `judge` it."""
    return judge(session, protocol, *sampled_figures(session))


def judge(
    session: Session, protocol: Protocol, losses_percent: Sequence[float], rates_hz: Sequence[float]
) -> SessionQuality:
    """Judge a session against the limits in a protocol's calibration settings.

    The losses and rates are those of `trial_gaze`, or empty for a session without samples.
    """
    info, trials, limits = session.info, session.trials, protocol.calibration
    finished = sum(not trial.interrupted for trial in trials)
    planned = (0 if info.imported else session.trials_planned) or len(trials)
    accuracies = [t.accuracy_deg for t in session.main_trials if t.accuracy_deg is not None]
    # Images that are shown at once have the same frames and the same gaze.
    displays = [(trial.number, each.onset_us) for trial, each in session.presentations]
    shown = {(trial.number, each.onset_us): each for trial, each in session.presentations}.values()
    losses = dict(zip(displays, losses_percent, strict=False))
    rates = {number: rate_hz for (number, _), rate_hz in zip(displays, rates_hz, strict=False)}
    drifts = [each.drift_deg for each in shown if each.drift_deg is not None]
    loss = fmean(losses.values()) if losses else None
    accuracy = fmean(accuracies) if accuracies else None
    drift = float(np.median(drifts)) if drifts else None
    frames = sum(each.frames or 0 for each in shown)
    late = 100 * sum(each.late_frames or 0 for each in shown) / frames if frames else None
    incidents = session.summary.incidents
    closing = [e.get("accuracy_deg") for e in incidents if e["event"] == "closing_validation"]

    found: list[tuple[Topic, str]] = []

    def check(topic: Topic, name: str, value: float | None, limit: float, unit: str) -> None:
        if value is not None and value > limit:
            found.append((topic, f"{name} {value:.1f}{unit} is past {limit:g}{unit}"))

    if len(trials) < planned:
        found.append(("trials", f"{planned - len(trials)} of {planned} trials not run"))
    if finished < len(trials):
        found.append(("trials", f"{len(trials) - finished} interrupted"))
    if lost := len({number for (number, _), each in losses.items() if each > _MOSTLY_LOST_PERCENT}):
        found.append(("loss", f"{lost} with most of the gaze lost"))
    check("loss", "loss", loss, limits.max_loss_percent, "%")
    check("accuracy", "accuracy", accuracy, limits.max_accuracy_deg, "°")
    check("drift", "drift", drift, limits.max_drift_deg, "°")
    check("drift", "closing accuracy", closing[-1] if closing else None, limits.max_drift_deg, "°")
    check("late frames", "late frames", late, MOST_LATE_PERCENT, "%")
    played = [each.playback for _, each in session.presentations if each.playback]
    found += (("clip frames", fault) for fault in _playback_faults(played))
    found += _mishaps(session, list(rates.values()), late)
    found += (("markers", fault) for fault in _marker_faults(session))
    if len(accuracies) < len(session.main_trials) and not info.imported:
        found.append(("trials", "accuracy not measured"))
    playback = sum(played, Playback()) if played else None
    return SessionQuality(finished, planned, loss, accuracy, drift, late, tuple(found), playback)


def _playback_faults(played: Sequence[Playback]) -> Iterator[str]:
    percent, most = sum(played, Playback()).faulty_percent, MOST_FAULTY_IN_CLIP_PERCENT
    if percent > MOST_FAULTY_PERCENT:
        yield f"clip frames dropped or late {percent:.1f}% is past {MOST_FAULTY_PERCENT}%"
    elif poor := sum(each.faulty_percent > most for each in played):
        yield f"frames dropped or late past {most}% in {poor} of {len(played)} clips"


def _marker_faults(session: Session) -> list[str]:
    sent = session.summary.counts["marker"]
    faults = Counter(
        (event["outlet"], event["outcome"])
        for event in session.summary.incidents
        if event["event"] == "marker_fault"
    )
    return [f"{n} of {sent} {outlet} markers {outcome}" for (outlet, outcome), n in faults.items()]


def _mishaps(
    session: Session, rates_hz: Sequence[float], late_percent: float | None
) -> Iterator[tuple[Topic, str]]:
    """What went wrong for some of the trials, which a mean over all of them would hide."""
    trials, incidents = session.main_trials, session.summary.incidents

    def some(count: int) -> str:
        return f"{count} of {len(trials)} trials"

    if poor := [trial.calibration_concerns for trial in trials if trial.calibration_concerns]:
        why = ", ".join(dict.fromkeys(concern for each in poor for concern in each))
        yield "calibration", f"poor calibration accepted for {some(len(poor))} ({why})"
    most = MOST_LATE_IN_TRIAL_PERCENT
    timed = ([each for each in trial.presentations if each.frames] for trial in trials)
    stuttered = sum(
        any(100 * (each.late_frames or 0) > most * (each.frames or 0) for each in shown)
        for shown in timed
    )
    if stuttered and (late_percent or 0) <= MOST_LATE_PERCENT:
        yield "late frames", f"late frames past {most}% in {some(stuttered)}"
    # A session that never got its rate back has the one that it recorded in `device`.
    wanted_hz = [e.get("wanted_hz") for e in incidents if e["event"] == "rate_changed"]
    meant_hz = next(filter(None, (*wanted_hz, session.info.device.rate_hz, *rates_hz)), 0)
    notices = [event.get("notice") for event in incidents]
    if other := [f"{rate:.0f}" for rate in rates_hz if rate and not _same_rate(rate, meant_hz)]:
        rates = " or ".join(dict.fromkeys(other))
        yield "rate", f"{some(len(other))} recorded at {rates} Hz, not {meant_hz:.0f} Hz"
    elif "gaze output frequency changed" in notices:
        yield "rate", "the tracker's gaze output frequency changed"
    if "display area changed" in notices:
        yield "display area", "the tracker's display area changed"
