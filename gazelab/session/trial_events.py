"""Trials as events and back. The runner and the import write them through these functions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import starmap
from typing import Any, NamedTuple, get_args

from frozendict import frozendict

from gazelab.geometry import Rect
from gazelab.protocols.steps import ImageId
from gazelab.session.events import Event
from gazelab.session.trials import (
    PlacedImage,
    Playback,
    Presentation,
    Response,
    ResponseKind,
    StepOnset,
    Trial,
)


def step_event(number: int, place: int, step: StepOnset) -> dict[str, Any]:
    """Like the others, it gives the arguments of `event_line` that follow `run`.

    `place` counts a trial's steps from 1.
    """
    fields = {"trial": number, "step": place, "kind": step.kind, **_given(name=step.name or None)}
    return {"time_us": step.onset_us, "event": "step", **fields}


def onset_event(
    number: int, variables: Mapping[str, str], shown: Presentation, *, practice: bool = False
) -> dict[str, Any]:
    others = {name: value for name, value in variables.items() if name != "task"}
    return {
        "time_us": shown.onset_us,
        "event": "onset",
        "trial": number,
        "task": variables["task"],
        **shown.stimulus.image._asdict(),
        "rect": dict(vars(shown.stimulus.rect)),
        "drift_deg": shown.drift_deg,
        **_given(variables=others or None, name=shown.name or None, practice=practice or None),
        **_given(longest_s=shown.longest_s),
    }


def offset_event(number: int, shown: Presentation, place: int | None = None) -> dict[str, Any]:
    """`place` counts a trial's presentations from 1. Without it, the latest one has ended."""
    return {
        "time_us": shown.offset_us,
        "event": "offset",
        "trial": number,
        "interrupted": shown.interrupted,
        "frames": shown.frames,
        "late_frames": shown.late_frames,
        **_given(presentation=place, playback=shown.playback and asdict(shown.playback)),
    }


def response_event(number: int, response: Response) -> dict[str, Any]:
    fields = {"trial": number, response.kind: response.value, "by": response.by}
    fields |= _given(name=response.name or None, rt_us=response.rt_us, correct=response.correct)
    fields |= _given(place_px=response.place_px)
    return {"time_us": response.time_us, "event": "response", **fields}


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def events_of(trials: Iterable[Trial]) -> Iterator[dict[str, Any]]:
    """All the events of finished trials, each with its `run`. `trials_of` reads them back."""
    in_force: dict[str, Any] = {"eyes": None, "accuracy_deg": None, "concerns": ()}
    for trial in trials:
        events = []
        calibration = {"eyes": trial.eyes, "accuracy_deg": trial.accuracy_deg}
        if (calibration := calibration | {"concerns": trial.calibration_concerns}) != in_force:
            in_force = calibration
            events.append({"time_us": trial.onset_us, "event": "calibration_accepted", **in_force})
        events += [step_event(trial.number, n, step) for n, step in enumerate(trial.steps, 1)]
        for shown in trial.presentations:
            events.append(
                onset_event(trial.number, trial.variables, shown, practice=trial.practice)
            )
            events += [offset_event(trial.number, shown)] * (shown.offset_us is not None)
        events += [response_event(trial.number, response) for response in trial.responses]
        yield from ({"run": trial.run, **event} for event in events)


def trials_of(events: Iterable[Event]) -> list[Trial]:
    """The trials that presented something, each with the calibration and the rate in force.

    A trial that was given up before that is run again, and only its last try counts.
    """
    trials: dict[int, _Begun] = {}
    steps: dict[int, list[StepOnset]] = defaultdict(list)
    responses: dict[int, list[Response]] = defaultdict(list)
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
            case "step":
                if event["step"] == 1:
                    steps[event["trial"]], responses[event["trial"]] = [], []
                step = StepOnset(event["kind"], event["time_us"], event.get("name", ""))
                steps[event["trial"]].append(step)
            case "onset" if (begun := trials.get(event["trial"])) and begun.run == event["run"]:
                begun.shown[len(begun.shown) + 1] = event, None
            case "onset":
                run = event["run"]
                trials[event["trial"]] = _Begun(
                    run, calibration, rates_hz.get(run), {1: (event, None)}
                )
            case "offset":
                shown = trials[event["trial"]].shown
                place = event.get("presentation", len(shown))
                shown[place] = shown[place][0], event
            case "response":
                if event["trial"] not in trials and event["trial"] not in steps:
                    raise KeyError(event["trial"])
                responses[event["trial"]].append(_response(event))
    return [_trial(begun, steps[number], responses[number]) for number, begun in trials.items()]


class _Begun(NamedTuple):
    run: int
    calibration: Event
    rate_hz: float | None
    shown: dict[int, tuple[Event, Event | None]]
    """Each presentation's onset and offset, by its place."""


def _trial(begun: _Begun, steps: Iterable[StepOnset], responses: Iterable[Response]) -> Trial:
    onset, calibration = begun.shown[1][0], begun.calibration
    return Trial(
        tuple(starmap(_presentation, begun.shown.values())),
        frozendict({**onset.get("variables", {}), "task": onset["task"]}),
        steps=tuple(steps),
        responses=tuple(responses),
        number=onset["trial"],
        run=begun.run,
        eyes=tuple(calibration.get("eyes") or ()) or None,
        accuracy_deg=calibration.get("accuracy_deg"),
        calibration_concerns=calibration.get("concerns", ()),
        stated_rate_hz=begun.rate_hz,
        practice=onset.get("practice", False),
    )


def _presentation(onset: Event, offset: Event | None) -> Presentation:
    """Without an offset it was interrupted."""
    offset = offset or {"time_us": None, "interrupted": True}
    return Presentation(
        PlacedImage(ImageId(onset["scene"], onset["modality"]), Rect(**onset["rect"])),
        onset["time_us"],
        offset_us=offset["time_us"],
        interrupted=offset.get("interrupted", False),
        drift_deg=onset.get("drift_deg"),
        name=onset.get("name", ""),
        longest_s=onset.get("longest_s"),
        frames=offset.get("frames"),
        late_frames=offset.get("late_frames"),
        playback=Playback(**offset["playback"]) if offset.get("playback") else None,
    )


def _response(event: Event) -> Response:
    kinds: tuple[ResponseKind, ...] = get_args(ResponseKind)
    kind: ResponseKind = next((kind for kind in kinds if kind in event), "count")
    place_px = event.get("place_px")
    return Response(
        kind,
        event[kind],
        event["time_us"],
        event.get("by", "operator"),
        event.get("name", ""),
        event.get("rt_us"),
        event.get("correct"),
        place_px and tuple(place_px),
    )


def _concerns(accepted: Event, attempt: Event) -> tuple[str, ...]:
    """Only a poor calibration is accepted with a reason, and only the latest attempt can be."""
    if accepted.get("reason") is None:
        return tuple(accepted.get("concerns", ()))
    # An attempt's own concerns are about both eyes, whichever were chosen.
    unused = tuple(f"{eye} eye" for eye in {"left", "right"} - {*(accepted.get("eyes") or ())})
    listed = accepted.get("concerns", attempt.get("concerns", ()))
    return tuple(each for each in listed if not each.startswith(unused)) or ("past the limits",)
