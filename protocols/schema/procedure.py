"""The part of a protocol that says how a session is run."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from gazelab.geometry import Screen
from gazelab.protocols.schema.values import AnyCase, Name, Names, Percent, Positive, Tag, Value

Share = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Share, Share]
_FIVE = ((0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))
_LAYOUTS = {
    "4": ((0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7)),
    "5": _FIVE,
    "9": (*_FIVE, (0.5, 0.1), (0.9, 0.5), (0.5, 0.9), (0.1, 0.5)),
}


def _layout(value: Any) -> Any:
    if not isinstance(value, str | int):
        return value
    if str(value) not in _LAYOUTS:
        raise ValueError(f"found {value}. Use 4, 5, 9 or a list such as [[0.5, 0.5], [0.1, 0.9]].")
    return _LAYOUTS[str(value)]


Points = Annotated[tuple[Point, ...], BeforeValidator(_layout), Field(min_length=1, max_length=49)]


class ScreenSettings(Value):
    """The participant's screen."""

    width_px: Annotated[int, Field(ge=100, le=16384)]
    height_px: Annotated[int, Field(ge=100, le=16384)]
    # The lower bounds catch lengths typed in centimetres.
    width_mm: Annotated[float, Field(ge=100, le=50_000)]
    height_mm: Annotated[float, Field(ge=60, le=50_000)]
    distance_mm: Annotated[float, Field(ge=200, le=50_000)]
    number: Annotated[int, Field(ge=0)] = 0
    operator_number: Annotated[int, Field(ge=0)] | None = None
    background_grey: Annotated[int, Field(ge=0, le=255)] = 128
    enlarge_images: bool = True

    @model_validator(mode="after")
    def _two_screens(self) -> "ScreenSettings":
        if self.operator_number == self.number:
            raise ValueError(
                "operator_number is the participant's screen. Name another, or leave it empty."
            )
        return self

    @model_validator(mode="after")
    def _one_shape(self) -> "ScreenSettings":
        # A 4:3 mode stretched over a 16:9 panel is a third off. Half is a slip of the pen.
        stretch = (self.width_mm / self.height_mm) / (self.width_px / self.height_px)
        if not 1 / 1.5 < stretch < 1.5:
            raise ValueError(
                f"{self.width_px}x{self.height_px} pixels and {self.width_mm:g}x{self.height_mm:g} "
                "mm are not the same shape. Correct the one that is mistyped or swapped."
            )
        return self

    @property
    def geometry(self) -> Screen:
        return Screen(
            self.width_px, self.height_px, self.width_mm, self.height_mm, self.distance_mm
        )


class TrackerSettings(Value):
    """Which of several trackers to use, and the rate that it must deliver."""

    serial: Name | None = None
    rate_hz: Annotated[float, Field(ge=10, le=2000)] = 60


class CalibrationSettings(Value):
    """Points as shares of the screen from its top-left corner, and what counts as good."""

    points: Points = _LAYOUTS["5"]
    validation_points: Points = _LAYOUTS["4"]
    max_accuracy_deg: Positive = 1.0
    max_rms_s2s_deg: Positive = 0.5
    max_std_deg: Positive = 0.5
    max_loss_percent: Percent = 20
    max_drift_deg: Positive = 1.5


class Question(Value):
    """Something asked of each participant once they have consented."""

    text: Name
    kind: Annotated[Literal["number", "choice", "yes-no", "text"], AnyCase] = "text"
    choices: Names = ()
    min: float | None = None
    max: float | None = None

    @property
    def options(self) -> tuple[str, ...]:
        """The answers to choose from. Empty for a number or a text."""
        return ("yes", "no") if self.kind == "yes-no" else self.choices

    @model_validator(mode="after")
    def _bounds_leave_room(self) -> "Question":
        if self.kind != "number" and (self.min, self.max) != (None, None):
            raise ValueError("min and max are for numbers. Write 'kind: number', or delete them.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min is {self.min:g}, above the max of {self.max:g}. Swap them.")
        return self

    @model_validator(mode="after")
    def _choices_match_kind(self) -> "Question":
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError("'kind: choice' and a list of choices go together. Write both.")
        return self


class Task(Value):
    """A block of images under one instruction."""

    duration_s: Annotated[float, Field(gt=0, le=86_400)]
    instructions: Annotated[str, Field(max_length=5000)] = ""
    response: Annotated[Literal["none", "count"], AnyCase] = "none"
    counts: Tag | None = None
    """The tag of the areas that a count is scored against. With None it is only recorded."""
    cross_s: Annotated[float, Field(ge=0, le=60)] = 1.0
    shuffle: bool = True

    @field_validator("counts")
    @classmethod
    def _is_asked_for(cls, counts: str | None, info: ValidationInfo) -> str | None:
        if counts and info.data.get("response") == "none":
            raise ValueError(
                "this task asks for no count. Add 'response: count', or delete this line."
            )
        return counts
