"""What the fields of an event may hold, so that damage is found on reading and not in a result."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import Required, TypedDict

from gazelab.session.info import Device
from gazelab.session.trials import Person

_Count = Annotated[int, Field(ge=0, le=10**9)]
_Amount = Annotated[float, Field(ge=0, le=1e9)]
_Signed = Annotated[float, Field(ge=-1e9, le=1e9)]
_Length = Annotated[float, Field(ge=1e-3, le=1e9)]
_Text = Annotated[str, Field(min_length=1)]
_Eye = Literal["left", "right", "combined"]


class _Rect(TypedDict):
    left_px: _Signed
    top_px: _Signed
    width_px: _Length
    height_px: _Length


class _Playback(TypedDict):
    frames: _Count
    dropped: _Count
    delayed: _Count


class _Measurement(TypedDict):
    eye: _Eye
    accuracy_deg: _Signed | None


@with_config(ConfigDict(defer_build=True))
class _Event(TypedDict, total=False):
    """A field means one thing in every kind of event. Those that nothing reads are not listed."""

    run: Required[Annotated[int, Field(ge=1, le=10**6)]]
    time_us: Required[Annotated[float, Field(gt=-(2**62), lt=2**62)]]
    event: Required[_Text]
    trial: _Count
    scene: _Text
    modality: _Text
    task: _Text
    rect: _Rect | None
    interrupted: bool
    frames: _Count | None
    late_frames: _Count | None
    playback: _Playback | None
    count: Annotated[int, Field(gt=-(2**62), lt=2**62)] | None
    key: str | None
    click: str | None
    rating: _Signed | None
    text: str | None
    rt_us: Annotated[int, Field(gt=-(2**62), lt=2**62)] | None
    correct: bool | None
    place_px: Annotated[list[_Signed], Field(min_length=2, max_length=2)] | None
    name: str
    kind: _Text
    step: _Count
    code: _Count
    presentation: _Count
    practice: bool
    longest_s: _Amount | None
    by: Person
    variables: dict[_Text, str]
    outlet: _Text
    outcome: _Text
    attempt: _Count
    eyes: list[_Eye] | None
    concerns: list[_Text]
    validation: list[_Measurement]
    accuracy_deg: _Signed | None
    drift_deg: _Signed | None
    rate_hz: _Amount | None
    wanted_hz: _Amount | None


_EVENT = TypeAdapter(_Event)
_NEEDED = {
    "onset": ("trial", "scene", "modality", "task", "rect"),
    "step": ("trial", "step", "kind"),
    "marker": ("code",),
    "offset": ("trial",),
    "response": ("trial",),
    "marker_fault": ("outlet", "outcome"),
    "calibration_attempt": ("attempt",),
}


def is_sound(event: Any) -> bool:
    """Whether a line of `events.jsonl` holds an event with the fields that its kind needs."""
    try:
        _EVENT.validate_python(event, strict=True)
        if "device" in event:
            Device.model_validate(event["device"])
    except ValidationError:
        return False
    return None not in map(event.get, _NEEDED.get(event["event"], ()))
