"""The calibration that was in force during a trial, and how its validation went."""

from dataclasses import dataclass

from gazelab.session.events import Event
from gazelab.session.folder import Session
from gazelab.session.trials import Trial


@dataclass(frozen=True)
class ValidationPoint:
    """One eye at one target. The accuracy is None if the eye was not seen there."""

    eye: str
    target_px: tuple[float, float]
    accuracy_deg: float | None


@dataclass(frozen=True)
class Calibration:
    """The figures are of the eyes that were accepted. An imported one may have only an accuracy."""

    accuracy_deg: float | None
    rms_s2s_deg: float | None
    loss_percent: float | None
    eyes: tuple[str, ...] | None
    attempt: int | None
    age_s: float | None
    """At the trial's onset."""
    concerns: tuple[str, ...]
    reason: str | None
    """Why the operator accepted it despite those."""
    points: tuple[ValidationPoint, ...]
    closing_accuracy_deg: float | None
    """After the last trial, if it was still in force then."""


def calibration_of(session: Session, trial: Trial) -> Calibration | None:
    """None if the session says nothing of one."""
    accepted: Event = {}
    validated: Event = {}
    attempts: dict[tuple[int, int], Event] = {}
    begun, closing_deg = False, None
    for event in session.events:
        match event["event"]:
            case "calibration_attempt":
                attempts[event["run"], event["attempt"]] = event
            case "calibration_accepted" if begun:
                break
            case "calibration_accepted":
                accepted = event
                validated = attempts.get((event["run"], event.get("attempt", 0)), {})
            case "onset":
                begun |= (event["run"], event["trial"]) == (trial.run, trial.number)
            case "closing_validation":
                closing_deg = event.get("accuracy_deg")
    if trial.accuracy_deg is None and not validated:
        return None
    timed = validated and accepted["run"] == trial.run
    return Calibration(
        trial.accuracy_deg,
        accepted.get("rms_s2s_deg"),
        accepted.get("loss_percent"),
        trial.eyes,
        accepted.get("attempt"),
        (trial.onset_us - accepted["time_us"]) / 1e6 if timed else None,
        trial.calibration_concerns,
        accepted.get("reason"),
        tuple(
            ValidationPoint(row["eye"], tuple(row["target_px"]), row["accuracy_deg"])
            for row in validated.get("validation", ())
            if "target_px" in row
        ),
        closing_deg,
    )
