"""How well gaze lands on a target, and what that says about a calibration attempt."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gazelab.geometry import Floats, Screen
from gazelab.protocols.schema.procedure import CalibrationSettings

BOTH_EYES = ("left", "right")
SCATTER_POINTS = 12


class Quality(NamedTuple):
    """The four measures, None where no sample gave a position."""

    accuracy_deg: float | None
    rms_s2s_deg: float | None
    std_deg: float | None
    loss_percent: float | None

    def past(self, limits: CalibrationSettings) -> list[str]:
        """The measures that are past their limits or unknown."""
        return [
            name
            for name, value in zip(self._fields, self, strict=True)
            if value is None or value > getattr(limits, f"max_{name}")
        ]


LABELS = dict(zip(Quality._fields, ("accuracy", "RMS-S2S", "STD", "loss"), strict=True))


def figure(measure: str, value: float | None) -> str:
    """A measure's value as it is shown."""
    if value is None:
        return "–"
    return f"{value:.0f}%" if measure == "loss_percent" else f"{value:.2f}°"


def gaze_quality(
    gaze_px: Floats, target_px: tuple[float, float], screen: Screen, expected: int = 0
) -> Quality:
    """The quality of one eye's (samples, 2) positions, NaN for lost, while it looked at a target.

    Samples short of `expected` never arrived, and count as lost.
    """
    valid = np.isfinite(gaze_px[:, 0] + gaze_px[:, 1])
    loss = 100 * (1 - int(valid.sum()) / max(len(gaze_px), expected, 1))
    if not valid.any():
        return Quality(None, None, None, loss)
    rays = _rays(gaze_px, screen)
    mean, target = rays[valid].mean(axis=0), _rays(np.array([target_px]), screen)[0]
    accuracy = np.degrees(np.arccos(min(1, mean @ target / np.linalg.norm(mean))))
    angles = np.degrees([np.arctan2(rays[:, 0], rays[:, 2]), np.arcsin(rays[:, 1])])
    steps = (np.diff(angles) ** 2).sum(axis=0)[valid[1:] & valid[:-1]]
    rms = float(np.sqrt(steps.mean())) if len(steps) else None
    return Quality(float(accuracy), rms, float(np.sqrt(angles[:, valid].var(axis=1).sum())), loss)


def _rays(px: Floats, screen: Screen) -> Floats:
    rays = np.column_stack(
        [*screen.to_mm(px[:, 0], px[:, 1]), np.full(len(px), screen.distance_mm)]
    )
    unit: Floats = rays / np.linalg.norm(rays, axis=1, keepdims=True)
    return unit


def mean_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


@dataclass(frozen=True)
class Measurement:
    """One eye at one validation point."""

    point: int
    eye: str
    target_px: tuple[float, float]
    quality: Quality
    scatter_px: tuple[tuple[float, float], ...] = ()
    """A few of the samples, for the picture."""


def mean_quality(measurements: Iterable[Measurement], eyes: Collection[str]) -> Quality:
    chosen = [each.quality for each in measurements if each.eye in eyes]
    return Quality(*(mean_known(each[index] for each in chosen) for index in range(4)))


@dataclass(frozen=True)
class CalibrationResult:
    """A calibration with its validation. One that failed has no measurements."""

    number: int
    measurements: tuple[Measurement, ...] = ()
    failed: bool = False
    missed: tuple[int, ...] = ()
    """The calibration points, from 1, at which the tracker got no data."""
    unchanged: bool = False
    """The tracker reported success, yet holds the calibration that it had before."""
    data: bytes = field(default=b"", repr=False)

    def concerns(self, eyes: Collection[str], limits: CalibrationSettings) -> list[str]:
        """Why this attempt is not good enough for these eyes, if it is not."""
        found = []
        if self.failed:
            found.append("the tracker could not compute a calibration")
        elif not self.measurements:
            found.append("the validation was cut short")
        if self.unchanged:
            found.append("the tracker still holds its earlier calibration")
        if self.missed:
            found.append(f"no data at calibration point {', '.join(map(str, self.missed))}")
        for eye in eyes:
            mine = [each for each in self.measurements if each.eye == eye]
            if unseen := [str(each.point) for each in mine if each.quality.accuracy_deg is None]:
                found.append(f"{eye} eye not seen at validation point {', '.join(unseen)}")
            if len(unseen) < len(mine):
                mean = mean_quality(mine, [eye])
                if "accuracy_deg" not in mean.past(limits):  # A mean can hide one bad corner.
                    found += [
                        f"{eye} eye {off_deg:.2f}° off at validation point {each.point}"
                        for each in mine
                        if (off_deg := each.quality.accuracy_deg or 0) > 2 * limits.max_accuracy_deg
                    ]
                found += [
                    f"{eye} eye {LABELS[name]} {figure(name, getattr(mean, name))}"
                    for name in mean.past(limits)
                ]
        return found
