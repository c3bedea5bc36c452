"""What the validation of a calibration found, and whether that is good enough."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from gazelab.experiment.quality.accuracy_and_precision import LABELS, Quality, figure, mean_known
from gazelab.protocols.schema.procedure import CalibrationSettings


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
    """One attempt at a calibration, with its validation. One that failed has no measurements."""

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
