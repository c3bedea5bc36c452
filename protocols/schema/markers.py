"""The part of a protocol that says how other recordings, such as EEG, learn of its events."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from gazelab.geometry import Rect, Screen
from gazelab.protocols.schema.values import AnyCase, Forms, Name, T, Value

Corner = Literal["top-left", "top-right", "bottom-left", "bottom-right"]
_Optional = Annotated[T | None, Field(exclude_if=lambda device: device is None)]
_NEEDED = {"serial": "port: COM3", "lsl": "name: gazelab", "photodiode": "corner: bottom-left"}


class SerialSettings(Value):
    """A trigger box that puts each byte that it gets on its eight lines."""

    port: Name
    """The port of the trigger box, such as `COM3` or `/dev/ttyUSB0`."""
    baud_rate: Annotated[int, Field(ge=300, le=4_000_000)] = 115_200
    """The speed of the port, as the box's manual gives it."""
    pulse_s: Annotated[float, Field(ge=0, le=0.1)] = 0.01
    """After this many seconds a zero resets the lines. Make it at least two of the amplifier's
    samples, or 0 for a box that resets itself."""


class LslSettings(Value):
    """A marker stream of the Lab Streaming Layer."""

    name: Name
    """The name of the stream. Give each computer on a network its own."""


class PhotodiodeSettings(Value):
    """A black square that is white in the first frame of each marked step."""

    corner: Annotated[Corner, AnyCase]
    """The corner of the screen in which the square lies."""
    size_px: Annotated[int, Field(ge=4, le=400)] = 60
    """The side of the square in pixels."""

    def rect(self, screen: Screen) -> Rect:
        left_px = screen.width_px - self.size_px if self.corner.endswith("right") else 0
        top_px = screen.height_px - self.size_px if self.corner.startswith("bottom") else 0
        return Rect(left_px, top_px, self.size_px, self.size_px)


class MarkerSettings(Value):
    """With none of the three devices, nothing is marked."""

    serial: Annotated[_Optional[SerialSettings], Forms("settings", SerialSettings)] = None
    """A trigger box on a serial port, which gets each marker as one byte."""
    lsl: Annotated[_Optional[LslSettings], Forms("settings", LslSettings)] = None
    """A marker stream of the Lab Streaming Layer. It needs the `lsl` extra."""
    photodiode: Annotated[_Optional[PhotodiodeSettings], Forms("settings", PhotodiodeSettings)] = (
        None
    )
    """A black square for a photodiode to watch. It is white in the first frame of each marked
    step."""
    responses: bool = False
    """Whether the participant's responses are marked too. They do not flash the photodiode's
    square."""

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
