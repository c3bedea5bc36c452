"""What the fields of an event may hold, so that damage is found on reading and not in a result."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gazelab.session.info import Device
from gazelab.session.trials import Person

_Count = Annotated[int, Field(ge=0, le=10**9)]
_Amount = Annotated[float, Field(ge=0, le=1e9)]
_Signed = Annotated[float, Field(ge=-1e9, le=1e9)]
_Length = Annotated[float, Field(ge=1e-3, le=1e9)]
_Text = Annotated[str, Field(min_length=1)]
_Eye = Literal["left", "right", "combined"]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Rect(_Strict):
    left_px: _Signed
    top_px: _Signed
    width_px: _Length
    height_px: _Length


class _Playback(_Strict):
    frames: _Count
    dropped: _Count
    delayed: _Count


class _Measurement(_Strict):
    eye: _Eye
    accuracy_deg: _Signed | None


class _Event(_Strict):
    """A field means one thing in every kind of event. Those that nothing reads are not listed."""

    run: Annotated[int, Field(ge=1, le=10**6)]
    time_us: Annotated[float, Field(gt=-(2**62), lt=2**62)]
    event: _Text
    trial: _Count = 0
    scene: _Text = ""
    modality: _Text = ""
    task: _Text = ""
    rect: _Rect | None = None
    interrupted: bool = False
    frames: _Count | None = None
    late_frames: _Count | None = None
    playback: _Playback | None = None
    count: Annotated[int, Field(gt=-(2**62), lt=2**62)] | None = None
    key: str | None = None
    click: str | None = None
    rating: _Signed | None = None
    text: str | None = None
    rt_us: Annotated[int, Field(gt=-(2**62), lt=2**62)] | None = None
    correct: bool | None = None
    place_px: Annotated[list[_Signed], Field(min_length=2, max_length=2)] | None = None
    name: str = ""
    kind: _Text = ""
    step: _Count = 0
    code: _Count = 0
    presentation: _Count = 0
    practice: bool = False
    longest_s: _Amount | None = None
    by: Person = "operator"
    variables: dict[_Text, str] = Field(default_factory=dict)
    outlet: _Text = ""
    outcome: _Text = ""
    attempt: _Count = 0
    eyes: list[_Eye] | None = None
    concerns: list[_Text] = Field(default_factory=list)
    validation: list[_Measurement] = Field(default_factory=list)
    accuracy_deg: _Signed | None = None
    drift_deg: _Signed | None = None
    rate_hz: _Amount | None = None
    wanted_hz: _Amount | None = None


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
        _Event.model_validate(event)
        if "device" in event:
            Device.model_validate(event["device"])
    except ValidationError:
        return False
    return None not in map(event.get, _NEEDED.get(event["event"], ()))
