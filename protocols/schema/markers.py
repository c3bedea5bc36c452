"""The part of a protocol that says how other recordings, such as EEG, learn of its events."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from gazelab.geometry import Rect, Screen
from gazelab.protocols.schema.values import AnyCase, Name, T, Value

Corner = Literal["top-left", "top-right", "bottom-left", "bottom-right"]
_Optional = Annotated[T | None, Field(exclude_if=lambda device: device is None)]
_NEEDED = {"serial": "port: COM3", "lsl": "name: gazelab", "photodiode": "corner: bottom-left"}


class SerialSettings(Value):
    """A trigger box that puts each byte that it gets on its eight lines."""

    port: Name
    baud_rate: Annotated[int, Field(ge=300, le=4_000_000)] = 115_200
    pulse_s: Annotated[float, Field(ge=0, le=0.1)] = 0.01
    """After so long a zero is sent. With 0 none is, for a box that resets its own lines."""


class LslSettings(Value):
    """A marker stream of the Lab Streaming Layer."""

    name: Name


class PhotodiodeSettings(Value):
    """A black square that is white in the first frame of each marked step."""

    corner: Annotated[Corner, AnyCase]
    size_px: Annotated[int, Field(ge=4, le=400)] = 60

    def rect(self, screen: Screen) -> Rect:
        left_px = screen.width_px - self.size_px if self.corner.endswith("right") else 0
        top_px = screen.height_px - self.size_px if self.corner.startswith("bottom") else 0
        return Rect(left_px, top_px, self.size_px, self.size_px)


class MarkerSettings(Value):
    """With none of the three devices, nothing is marked."""

    serial: _Optional[SerialSettings] = None
    lsl: _Optional[LslSettings] = None
    photodiode: _Optional[PhotodiodeSettings] = None
    responses: bool = False
    """Whether the participant's responses are marked too."""

    @model_validator(mode="after")
    def _marks_something(self) -> "MarkerSettings":
        # A bare key reads as if it switched its device on.
        for device, needed in _NEEDED.items():
            if device in self.model_fields_set and getattr(self, device) is None:
                raise ValueError(f"{device} is empty. Write {device}: {{{needed}}}, or delete it.")
        if self.responses and not (self.serial or self.lsl):
            raise ValueError("responses are marked only by serial and lsl. Add one of them.")
        return self

    @property
    def in_use(self) -> bool:
        return bool(self.serial or self.lsl or self.photodiode)
