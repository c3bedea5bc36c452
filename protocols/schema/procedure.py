"""The part of a protocol that says how a session is run."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from frozendict import frozendict
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from gazelab.errors import suggest
from gazelab.geometry import Screen
from gazelab.protocols.schema.steps import KINDS
from gazelab.protocols.schema.values import (
    AnyCase,
    ByName,
    Forms,
    Name,
    Names,
    Percent,
    Positive,
    Tag,
    Value,
    respelled,
    spelling,
)
from gazelab.protocols.variables import filled, frozen, names_in, quoted

MAX_TRIALS = 20_000
"""Of one participant."""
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


Points = Annotated[
    tuple[Point, ...],
    BeforeValidator(_layout),
    Field(min_length=1, max_length=49),
    Forms("4, 5, 9, or a list of places", Literal[4, 5, 9], list[Point]),
]


class ScreenSettings(Value):
    """The participant's screen."""

    width_px: Annotated[int, Field(ge=100, le=16384)]
    """The screen's width in pixels."""
    height_px: Annotated[int, Field(ge=100, le=16384)]
    """The screen's height in pixels."""
    # The lower bounds catch lengths typed in centimetres.
    width_mm: Annotated[float, Field(ge=100, le=50_000)]
    """The width of the screen's picture in millimetres, without the frame around it."""
    height_mm: Annotated[float, Field(ge=60, le=50_000)]
    """The height of the screen's picture in millimetres, without the frame around it."""
    distance_mm: Annotated[float, Field(ge=200, le=50_000)]
    """The distance from the eyes to the screen's centre in millimetres."""
    number: Annotated[int, Field(ge=0)] = 0
    """Which of the computer's screens the participant looks at. `gazelab check` shows each screen's
    number on it."""
    operator_number: Annotated[int, Field(ge=0)] | None = None
    """The number of a second screen for the operator's view. Leave it empty if there is only one
    screen."""
    background_grey: Annotated[int, Field(ge=0, le=255)] = 128
    """The grey behind everything that is shown, where 0 is black and 255 is white."""
    enlarge_images: bool = True
    """Whether a small image is enlarged to fit the screen. With `false` it is shown pixel for
    pixel. A large image always shrinks."""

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
    """The serial number of the Tobii to use. It is needed only if several are in reach."""
    rate_hz: Annotated[float, Field(ge=10, le=2000)] = 60
    """The number of samples a second. It must be a rate that your tracker has."""
    host: Name = "127.0.0.1"
    """For a Gazepoint, the address of the computer on which Gazepoint Control runs. The default is
    this computer."""
    port: Annotated[int, Field(ge=1, le=65535)] = 4242
    """For a Gazepoint, the port on which Gazepoint Control listens."""


class CalibrationSettings(Value):
    """Points as shares of the screen from its top-left corner, and what counts as good."""

    points: Points = _LAYOUTS["5"]
    """The places at which the tracker is calibrated. Write 4, 5 or 9 for a usual layout, or list
    `[x, y]` pairs, from `[0, 0]` at the screen's top left to `[1, 1]` at its bottom right."""
    validation_points: Points = _LAYOUTS["4"]
    """The places at which the calibration is then judged, written like `points`. Choose other
    places, because a calibration looks its best at its own."""
    max_accuracy_deg: Positive = 1.0
    """The largest acceptable angle between the mean gaze and the dot, in degrees."""
    max_rms_s2s_deg: Positive = 0.5
    """The largest acceptable noise, as the root mean squared step from one sample to the next, in
    degrees."""
    max_std_deg: Positive = 0.5
    """The largest acceptable scatter of the samples around their mean, in degrees."""
    max_loss_percent: Percent = 20
    """The largest acceptable percentage of samples that are lost during the validation."""
    max_drift_deg: Positive = 1.5
    """How far the gaze may lie from the fixation cross, in degrees. After three crosses in a row
    past it, the operator is offered a new calibration."""


class Question(Value):
    """Something asked of each participant once they have consented."""

    text: Name
    """The question as the operator reads it. Never ask for a name."""
    kind: Annotated[Literal["number", "choice", "yes-no", "text"], AnyCase] = "text"
    """The kind of answer that it takes."""
    choices: Names = ()
    """The answers to choose from, for a question of the kind `choice`."""
    min: float | None = None
    """The lowest answer that is accepted, for a question of the kind `number`."""
    max: float | None = None
    """The highest answer that is accepted, for a question of the kind `number`."""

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


def _spelled(limits: Mapping[str, int]) -> Mapping[str, int]:
    return frozendict(respelled(dict(limits)))


class StepAsTyped(NamedTuple):
    """A step as it was typed. Its settings can be checked once a trial's variables are in them."""

    kind: str
    settings: Mapping[str, Any]


_OTHER_KINDS = {
    **dict.fromkeys(("image", "images", "picture", "scene", "video", "movie", "clip"), "show"),
    **dict.fromkeys(("fixation", "fixation_cross"), "cross"),
    **dict.fromkeys(("wait", "pause", "isi", "iti"), "blank"),
    **dict.fromkeys(("slider", "scale", "likert"), "rating"),
}
"""What other programs call them."""


def _typed_step(typed: Any) -> StepAsTyped:
    typed = {typed: None} if isinstance(typed, str) else typed
    if not isinstance(typed, dict) or len(typed) != 1:
        raise ValueError(
            "write each step like '- cross: {duration_s: 1}'. Settings on lines of their own must "
            "be indented further than the step's kind."
        )
    [(kind, settings)] = typed.items()
    if spelling(kind) not in KINDS:
        advice = suggest(_OTHER_KINDS.get(spelling(kind)) or kind, KINDS)
        raise ValueError(f"{kind} is no kind of step. {advice}")
    if not isinstance(settings := frozen(settings or {}), Mapping):
        raise ValueError(
            f"found {settings!r:.60}, but expected settings like '{kind}: {{duration_s: 1}}'."
        )
    return StepAsTyped(spelling(kind), frozendict(respelled(dict(settings))))


_Step = Annotated[
    StepAsTyped,
    PlainValidator(_typed_step),
    PlainSerializer(lambda step: {step.kind: filled(step.settings, {})}),
    Forms("steps", StepAsTyped),
]
_SHORT_FORM = "duration_s", "cross_s", "response", "counts"


class Task(Value):
    """Trials under one instruction. Without `steps`, each is a cross, an image and any count."""

    duration_s: Annotated[float, Field(gt=0, le=86_400)] | None = None
    """How many seconds each still image is shown, in a task without `steps`. A clip plays to its
    end."""
    instructions: Annotated[str, Field(max_length=5000)] = ""
    """What the participant reads before the task."""
    response: Annotated[Literal["none", "count"], AnyCase] = "none"
    """With `count`, the operator keys in a spoken number after each image. This is for a task
    without `steps`."""
    counts: Tag | None = None
    """The tag of the areas that a count is scored against, such as `people`. If it is empty, the
    count is only recorded."""
    cross_s: Annotated[float, Field(ge=0, le=60)] = 1.0
    """How many seconds the fixation cross is shown before each image, in a task without `steps`."""
    steps: Annotated[tuple[_Step, ...], Field(max_length=100)] = ()
    """What happens in each trial, in order. Without steps, a trial is a cross, an image and any
    count. See docs/trials.md#steps."""
    trials: Annotated[
        Name | None, BeforeValidator(quoted), Forms("text", Name, dict[Name, None], None)
    ] = None
    """A CSV, TSV or XLSX file in the study, with a row for each trial and a column for each
    variable. See docs/trials.md#tables."""
    repeats: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = 1
    """How many times each trial comes. All the repeats are shuffled together."""
    shuffle: bool = True
    """Whether each participant gets the trials in another order. With `false` they come as
    listed."""
    max_in_a_row: Annotated[ByName[Annotated[int, Field(ge=1)]], AfterValidator(_spelled)] = (
        frozendict()
    )
    """How many trials in a row may share the value of a variable, as in `{side: 3}`. It can name
    several variables, and `scene`. `gazelab check` refuses limits that cannot be kept."""
    practice: bool = False
    """Whether the whole task is practice, which is recorded but left out of the results."""
    break_every: Annotated[int, Field(ge=1)] | None = None
    """The number of trials after which a break comes. If it is empty, there are no breaks."""

    @field_validator("counts")
    @classmethod
    def _is_asked_for(cls, counts: str | None, info: ValidationInfo) -> str | None:
        if counts and info.data.get("response") == "none":
            raise ValueError(
                "this task asks for no count. Add 'response: count', or delete this line."
            )
        return counts

    @model_validator(mode="after")
    def _one_form(self) -> "Task":
        if not self.steps and self.duration_s is None and "duration_s" in self.model_fields_set:
            raise ValueError("duration_s is empty. Give the time for each image, or list steps.")
        if self.steps and (short := [key for key in _SHORT_FORM if key in self.model_fields_set]):
            raise ValueError(f"a task with steps has no {short[0]} of its own. Put it in a step.")
        if self.max_in_a_row and not self.shuffle:
            raise ValueError("max_in_a_row limits a shuffle. Delete it, or write 'shuffle: true'.")
        return self

    @property
    def needs(self) -> set[str]:
        """The variables without which its trials cannot be shown."""
        return {*names_in(tuple(step.settings for step in self.steps))} if self.steps else {"scene"}
