"""How well gaze lands on a target: accuracy, precision and loss."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gazelab.geometry import Floats, Screen
from gazelab.protocols.schema.procedure import CalibrationSettings

BOTH_EYES = ("left", "right")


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
