"""What the validation of a calibration found, and whether that is good enough."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from gazelab.experiment.quality.accuracy_and_precision import Quality, figure, mean_known
from gazelab.protocols.schema.procedure import CalibrationSettings
from gazelab.protocols.schema.words import ENGLISH, Words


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

    def concerns(
        self, eyes: Collection[str], limits: CalibrationSettings, words: Words = ENGLISH
    ) -> list[str]:
        """Why this attempt is not good enough for these eyes, if it is not."""
        found = []
        if self.failed:
            found.append(words("not_computed"))
        elif not self.measurements:
            found.append(words("cut_short"))
        if self.unchanged:
            found.append(words("unchanged"))
        if self.missed:
            found.append(words("no_data", points=", ".join(map(str, self.missed))))
        for eye in eyes:
            name = words(f"{eye}_eye")
            mine = [each for each in self.measurements if each.eye == eye]
            if unseen := [str(each.point) for each in mine if each.quality.accuracy_deg is None]:
                found.append(words("eye_not_seen", eye=name, points=", ".join(unseen)))
            if len(unseen) < len(mine):
                mean = mean_quality(mine, [eye])
                if "accuracy_deg" not in mean.past(limits):  # A mean can hide one bad corner.
                    found += [
                        words("eye_off", eye=name, off=f"{off_deg:.2f}°", point=each.point)
                        for each in mine
                        if (off_deg := each.quality.accuracy_deg or 0) > 2 * limits.max_accuracy_deg
                    ]
                for past in mean.past(limits):
                    value = figure(past, getattr(mean, past))
                    found.append(
                        words("eye_past_limit", eye=name, measure=words(past), value=value)
                    )
        return found
