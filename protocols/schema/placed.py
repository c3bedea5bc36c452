"""The parts of steps that have a place on the screen, in pixels or in degrees."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from gazelab.geometry import Screen
from gazelab.protocols import steps
from gazelab.protocols.schema.values import DEFAULT_MODALITY, Forms, Id, Name, Positive, Value


def several(typed: Any) -> Any:
    """A cell of a table can hold several, with commas between them."""
    if isinstance(typed, str):
        return [typed] if len(typed) == 1 else [each.strip() for each in typed.split(",") if each]
    return [each for each in typed if each != ""] if isinstance(typed, list) else typed


def _colour(typed: Any) -> Any:
    if not isinstance(typed, str):
        return typed
    if re.fullmatch(r"\d+(, *\d+){2}", typed):
        return several(typed)
    from PIL import ImageColor  # Slow to import.

    try:
        return ImageColor.getrgb(typed.replace(" ", ""))[:3]
    except ValueError:
        raise ValueError(
            f"{typed!r:.40} is no colour. Write an English name like red, '#ff0000' in quotes, "
            "or [255, 0, 0]."
        ) from None


_Byte = Annotated[int, Field(ge=0, le=255)]
_Rgb = tuple[_Byte, _Byte, _Byte]
_Colour = Annotated[_Rgb, BeforeValidator(_colour), Forms("a colour", str, _Rgb)]
_Angle = Annotated[float, Field(gt=-90, lt=90)]
_Span = Annotated[float, Field(gt=0, lt=180)]
Text = Annotated[str, Field(max_length=5000)]
OrNone = BeforeValidator(lambda typed: None if typed == "" else typed)


class _Lengths(Value):
    """Settings that give each length either in pixels or in degrees."""

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        given = [key for key, value in self if value is not None]
        for key in given:
            if key.endswith("_px") and (other := key.replace("_px", "_deg")) in given:
                raise ValueError(f"{key} and {other} say the same. Delete one of them.")
        return self


def _size_px(
    px: float | None, deg: float | None, screen: Screen, *, up: bool = False
) -> float | None:
    """A size in degrees is that which it would have at the screen's centre."""
    return px if deg is None else 2 * _offset_px(None, deg / 2, screen, up=up)


def _offset_px(px: float | None, deg: float | None, screen: Screen, *, up: bool = False) -> float:
    if deg is None:
        return px or 0
    px_per_mm = screen.height_px / screen.height_mm if up else screen.width_px / screen.width_mm
    return screen.distance_mm * math.tan(math.radians(deg)) * px_per_mm


class _Placed(_Lengths):
    """A centre, right of and below that of the screen."""

    x_px: float | None = None
    """How far its centre lies to the right of the screen's centre, in pixels. Left is negative."""
    y_px: float | None = None
    """How far its centre lies below the screen's centre, in pixels. Up is negative."""
    x_deg: _Angle | None = None
    """The same as `x_px`, in degrees. Give only one of the two."""
    y_deg: _Angle | None = None
    """The same as `y_px`, in degrees. Give only one of the two."""

    def place(
        self, screen: Screen, width_px: float | None = None, height_px: float | None = None
    ) -> steps.Place | None:
        """None if nothing is said of it."""
        if {self.x_px, self.y_px, self.x_deg, self.y_deg, width_px, height_px} == {None}:
            return None
        x_px = _offset_px(self.x_px, self.x_deg, screen)
        y_px = _offset_px(self.y_px, self.y_deg, screen, up=True)
        reach = abs(x_px) + (width_px or 1) / 2, abs(y_px) + (height_px or 1) / 2
        if reach[0] > screen.width_px / 2 + 0.5 or reach[1] > screen.height_px / 2 + 0.5:
            across_deg, up_deg = (
                math.degrees(math.atan(mm / 2 / screen.distance_mm))
                for mm in (screen.width_mm, screen.height_mm)
            )
            raise ValueError(
                f"this lies partly off the screen, which reaches {screen.width_px / 2:g} pixels "
                f"({across_deg:.1f} degrees) to each side of its centre, and "
                f"{screen.height_px / 2:g} ({up_deg:.1f}) up and down. Move it, or make it smaller."
            )
        centre = screen.width_px / 2 + x_px, screen.height_px / 2 + y_px
        return steps.Place(*centre, width_px, height_px)


class GazeWaitSettings(_Placed):
    radius_px: Positive | None = None
    """The radius of the circle in which the gaze must rest, in pixels."""
    radius_deg: Annotated[float, Field(gt=0, lt=90)] | None = None
    """The same as `radius_px`, in degrees. With neither, the radius is 2 degrees."""
    rest_s: Annotated[float, Field(ge=0, le=60)] = 0.3
    """How many seconds the gaze must stay in the circle."""
    timeout_s: Annotated[float, Field(gt=0, le=600)] = 5
    """After this many seconds the operator is offered a new calibration, or can go on."""

    @model_validator(mode="after")
    def _has_time(self) -> Self:
        if self.rest_s >= self.timeout_s:
            raise ValueError("no gaze could rest so long before the timeout. Raise timeout_s.")
        return self

    def planned(self, screen: Screen) -> steps.GazeWait:
        x_px, y_px, *_ = self.place(screen) or (screen.width_px / 2, screen.height_px / 2)
        radius_px = self.radius_px or _offset_px(None, self.radius_deg or 2, screen)
        return steps.GazeWait(x_px, y_px, radius_px, self.rest_s, self.timeout_s)


class LetteringSettings(_Placed):
    main_key = "text"
    other_spellings: ClassVar[Mapping[str, str]] = {"color": "colour"}
    text: Text
    """The words that are shown."""
    size_px: Annotated[float, Field(ge=4, le=2000)] | None = None
    """The size of the letters in pixels. With no size, gazelab chooses one that fits."""
    size_deg: Annotated[float, Field(ge=0.1, le=45)] | None = None
    """The same as `size_px`, in degrees. Give only one of the two."""
    colour: _Colour | None = None
    """The colour of the letters: an English name such as `red`, or `"#ff0000"`, or `[255, 0, 0]`.
    The key may be spelled `color`."""

    @model_validator(mode="before")
    @classmethod
    def _from_other_spellings(cls, typed: Any) -> Any:
        if isinstance(typed, dict):
            return {cls.other_spellings.get(key.lower(), key): v for key, v in typed.items()}
        return typed

    def lettering(self, screen: Screen) -> steps.Lettering:
        size_px = _size_px(self.size_px, self.size_deg, screen, up=True)
        return steps.Lettering(self.text, self.place(screen), size_px, self.colour)


class ImageSettings(_Placed):
    scene: Annotated[Id | None, OrNone] = None
    """The id of the scene whose image or clip is shown. It is usually a variable, such as
    `"{scene}"`."""
    modality: Name = DEFAULT_MODALITY
    """Which of the scene's images is shown. If you name none, the trial's variable `modality`
    decides, if it has one."""
    name: Name | None = None
    """What the results call this image. Each of several images needs a name, and is then an area of
    that name."""
    width_px: Positive | None = None
    """The most that the image may be wide, in pixels. It keeps its shape. With no size, it is as
    large as the screen allows."""
    height_px: Positive | None = None
    """The most that the image may be high, in pixels."""
    width_deg: _Span | None = None
    """The same as `width_px`, in degrees. Give only one of the two."""
    height_deg: _Span | None = None
    """The same as `height_px`, in degrees. Give only one of the two."""

    def image(self, screen: Screen, name: str = "") -> steps.PlannedImage:
        width_px = _size_px(self.width_px, self.width_deg, screen)
        height_px = _size_px(self.height_px, self.height_deg, screen, up=True)
        image = steps.ImageId(self.scene or "", self.modality)
        return steps.PlannedImage(image, name, self.place(screen, width_px, height_px))
