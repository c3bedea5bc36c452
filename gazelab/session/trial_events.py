"""Trials as events and back. The runner and the import write them through these functions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from frozendict import frozendict

from gazelab.geometry import Rect
from gazelab.protocols.steps import ImageId
from gazelab.session.events import Event
from gazelab.session.trials import PlacedImage, Presentation, Response, Trial


def onset_event(number: int, variables: Mapping[str, str], shown: Presentation) -> dict[str, Any]:
    """Like the others, it gives the arguments of `event_line` that follow `run`."""
    others = {name: value for name, value in variables.items() if name != "task"}
    return {
        "time_us": shown.onset_us,
        "event": "onset",
        "trial": number,
        "task": variables["task"],
        **shown.stimulus.image._asdict(),
        "rect": asdict(shown.stimulus.rect),
        "drift_deg": shown.drift_deg,
        **({"variables": others} if others else {}),
    }


def offset_event(number: int, shown: Presentation) -> dict[str, Any]:
    return {
        "time_us": shown.offset_us,
        "event": "offset",
        "trial": number,
        "interrupted": shown.interrupted,
        "frames": shown.frames,
        "late_frames": shown.late_frames,
    }


def response_event(number: int, response: Response) -> dict[str, Any]:
    fields = {"trial": number, response.kind: response.value, "by": response.by}
    return {"time_us": response.time_us, "event": "response", **fields}


def events_of(trials: Iterable[Trial]) -> Iterator[dict[str, Any]]:
    """All the events of finished trials, each with its `run`. `trials_of` reads them back."""
    in_force: dict[str, Any] = {"eyes": None, "accuracy_deg": None, "concerns": ()}
    for trial in trials:
        events = []
        calibration = {"eyes": trial.eyes, "accuracy_deg": trial.accuracy_deg}
        if (calibration := calibration | {"concerns": trial.calibration_concerns}) != in_force:
            in_force = calibration
            events.append({"time_us": trial.onset_us, "event": "calibration_accepted", **in_force})
        for shown in trial.presentations:
            events.append(onset_event(trial.number, trial.variables, shown))
            events += [offset_event(trial.number, shown)] * (shown.offset_us is not None)
        events += [response_event(trial.number, response) for response in trial.responses]
        yield from ({"run": trial.run, **event} for event in events)


def trials_of(events: Iterable[Event]) -> list[Trial]:
    """The trials that began, each with the calibration and the rate that were in force."""
    trials: dict[int, Trial] = {}
    calibration: Event = {}
    attempt: Event = {}
    rates_hz: dict[int, float | None] = {}
    for event in events:
        match event["event"]:
            case "sitting_started":
                rates_hz[event["run"]] = event.get("device", {}).get("rate_hz")
            case "rate_changed":
                rates_hz[event["run"]] = event["rate_hz"]
            case "calibration_attempt":
                attempt = event
            case "calibration_accepted":
                calibration = {**event, "concerns": _concerns(event, attempt)}
            case "onset" if (begun := trials.get(event["trial"])) and begun.run == event["run"]:
                more = *begun.presentations, _begun(event)
                trials[begun.number] = replace(begun, presentations=more)
            case "onset":
                trials[event["trial"]] = Trial(
                    (_begun(event),),
                    frozendict({**event.get("variables", {}), "task": event["task"]}),
                    number=event["trial"],
                    run=event["run"],
                    eyes=tuple(calibration.get("eyes") or ()) or None,
                    accuracy_deg=calibration.get("accuracy_deg"),
                    calibration_concerns=calibration.get("concerns", ()),
                    stated_rate_hz=rates_hz.get(event["run"]),
                )
            case "offset":
                *earlier, last = (trial := trials[event["trial"]]).presentations
                trials[trial.number] = replace(trial, presentations=(*earlier, _ended(last, event)))
            case "response":
                answers = *(trial := trials[event["trial"]]).responses, _response(event)
                trials[trial.number] = replace(trial, responses=answers)
    return list(trials.values())


def _begun(onset: Event) -> Presentation:
    """It counts as interrupted until its offset says otherwise."""
    placed = PlacedImage(ImageId(onset["scene"], onset["modality"]), Rect(**onset["rect"]))
    return Presentation(placed, onset["time_us"], None, True, onset.get("drift_deg"))


def _ended(shown: Presentation, offset: Event) -> Presentation:
    return replace(
        shown,
        offset_us=offset["time_us"],
        interrupted=offset.get("interrupted", False),
        frames=offset.get("frames"),
        late_frames=offset.get("late_frames"),
    )


def _response(event: Event) -> Response:
    return Response("count", event["count"], event["time_us"], event.get("by", "operator"))


def _concerns(accepted: Event, attempt: Event) -> tuple[str, ...]:
    """Only a poor calibration is accepted with a reason, and only the latest attempt can be."""
    if accepted.get("reason") is None:
        return tuple(accepted.get("concerns", ()))
    # An attempt's own concerns are about both eyes, whichever were chosen.
    unused = tuple(f"{eye} eye" for eye in {"left", "right"} - {*(accepted.get("eyes") or ())})
    listed = accepted.get("concerns", attempt.get("concerns", ()))
    return tuple(each for each in listed if not each.startswith(unused)) or ("past the limits",)
