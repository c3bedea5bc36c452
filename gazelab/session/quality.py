"""How well a session went, for the operator and for the analysis alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gazelab.protocols.protocol import Protocol
from gazelab.session.events import Trial
from gazelab.session.folder import Session
from gazelab.session.gaze import FIXATIONS_FILE, Gaze, measured_rate_hz, read_gaze

_NO_GAZE = Gaze(np.empty(0), {}, {})
_MOSTLY_LOST_PERCENT = 50
_MOST_LATE_PERCENT = 5
_GRAVE_NOTICES = ("display area changed", "gaze output frequency changed")


@dataclass(frozen=True)
class TrialGaze:
    """A trial's samples. One that a crash cut short ends with its run's last sample."""

    trial: Trial
    gaze: Gaze
    duration_s: float
    invalid_percent: float
    """Of the samples received."""
    loss_percent: float
    """Of the samples expected, which also shows those that never arrived."""


def trial_gaze(session: Session, runs: Mapping[int, Gaze]) -> list[TrialGaze]:
    """Assign a session's samples to its trials, by time."""
    rates_hz = {
        run: session.info.device.rate_hz or measured_rate_hz(gaze.time_s)
        for run, gaze in runs.items()
    }
    assigned = []
    for trial in session.trials:
        run = runs.get(trial.run, _NO_GAZE)
        onset_s = trial.onset_us / 1e6
        if trial.offset_us is not None:
            end_s = trial.offset_us / 1e6
        else:
            planned_s = session.protocol.tasks[trial.cell.task].duration_s
            end_s = min(onset_s + planned_s, float(run.time_s.max(initial=onset_s)))
        gaze = run.between(onset_s, end_s).only(trial.eyes)
        invalid = 100 * (1 - float(gaze.valid.mean())) if len(gaze.time_s) else 100.0
        loss = gaze.loss_percent(end_s - onset_s, rates_hz.get(trial.run, 0))
        assigned.append(TrialGaze(trial, gaze, end_s - onset_s, invalid, loss))
    return assigned


@dataclass(frozen=True)
class SessionQuality:
    """A session's headline figures, None where unknown, and what about them is doubtful."""

    finished_trials: int
    planned_trials: int
    loss_percent: float | None
    accuracy_deg: float | None
    drift_deg: float | None
    concerns: tuple[str, ...]

    @property
    def verdict(self) -> str:
        return "; ".join(self.concerns) or "good"


def session_quality(session: Session, protocol: Protocol) -> SessionQuality:
    """Judge a session against the limits in a protocol's calibration settings."""
    info, trials, limits = session.info, session.trials, protocol.calibration
    finished = sum(not trial.interrupted for trial in trials)
    planned = len(trials) if info.imported else len(list(session.protocol.cells(info.group)))
    losses = []
    if trials and not (session.folder / FIXATIONS_FILE).exists():
        runs = read_gaze(session.folder, info.screen)
        losses = [each.loss_percent for each in trial_gaze(session, runs)]
    accuracies = [trial.accuracy_deg for trial in trials if trial.accuracy_deg is not None]
    drifts = [trial.drift_deg for trial in trials if trial.drift_deg is not None]
    loss = fmean(losses) if losses else None
    accuracy = fmean(accuracies) if accuracies else None
    drift = float(np.median(drifts)) if drifts else None

    concerns = []
    if len(trials) < planned:
        concerns.append(f"{planned - len(trials)} of {planned} trials not run")
    if finished < len(trials):
        concerns.append(f"{len(trials) - finished} interrupted")
    if lost := sum(each > _MOSTLY_LOST_PERCENT for each in losses):
        concerns.append(f"{lost} with most of the gaze lost")
    frames, late = (sum(getattr(t, key) or 0 for t in trials) for key in ("frames", "late_frames"))
    closing = [e.get("accuracy_deg") for e in session.events if e["event"] == "closing_validation"]
    for name, value, limit, unit in (
        ("loss", loss, limits.max_loss_percent, "%"),
        ("accuracy", accuracy, limits.max_accuracy_deg, "°"),
        ("drift", drift, limits.max_drift_deg, "°"),
        ("closing accuracy", closing[-1] if closing else None, limits.max_drift_deg, "°"),
        ("late frames", 100 * late / frames if frames else None, _MOST_LATE_PERCENT, "%"),
    ):
        if value is not None and value > limit:
            concerns.append(f"{name} {value:.1f}{unit} is past {limit:g}{unit}")
    notices = [e.get("notice") for e in session.events if e["event"] == "tracker_notice"]
    concerns += [f"the tracker's {notice}" for notice in _GRAVE_NOTICES if notice in notices]
    if len(accuracies) < len(trials) and not info.imported:
        concerns.append("accuracy not measured")
    return SessionQuality(finished, planned, loss, accuracy, drift, tuple(concerns))
