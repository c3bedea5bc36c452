"""A trial as it is planned: the steps that it goes through, and its variables.

Everything here is settled: variables are filled in, and lengths are in the screen's pixels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

ANY_KEY = "any"
NO_RESPONSE = "none"
"""Among a step's right responses, it says that letting the time run out is right."""


class ImageId(NamedTuple):
    """One of a study's images."""

    scene: str
    modality: str


NO_IMAGE = ImageId("(screen)", "none")
"""What a trial without an image presents: the whole screen. No scene's id begins with a bracket."""


class Place(NamedTuple):
    """A centre, from the screen's top-left corner, and the most room that may be taken there."""

    x_px: float
    y_px: float
    width_px: float | None = None
    height_px: float | None = None


@dataclass(frozen=True)
class GazeWait:
    """The gaze must rest in a circle."""

    x_px: float
    y_px: float
    radius_px: float
    rest_s: float
    timeout_s: float
    """After so long the operator is offered a new calibration."""


@dataclass(frozen=True)
class Ending:
    """What ends a step: whichever of its time and a response comes first."""

    duration_s: float | None = None
    """None waits for a response. With `gaze`, it is the least time that the step lasts."""
    jitter_s: float = 0
    """It lasts up to this much longer. A participant's schedule has drawn it, and has 0 here."""
    keys: tuple[str, ...] = ()
    click: bool = False
    gaze: GazeWait | None = None
    correct: tuple[str, ...] = ()
    """The responses that are right. With none, a response is not scored."""
    on_response: bool = True
    """If False, the first response is recorded and the step lasts its time all the same."""
    meanings: tuple[tuple[str, str], ...] = ()
    """Keys, each with what it stands for, such as old or new."""

    def meaning(self, key: str) -> str:
        """What the results call a key, which is then the same however keys are counterbalanced."""
        return dict(self.meanings).get(key, key)


@dataclass(frozen=True, kw_only=True)
class Step:
    """One screen of a trial."""

    kind: ClassVar[str]
    """Its key in the protocol."""
    ending: Ending = Ending()
    name: str = ""
    """What the results call it and its response."""
    marker: int | None = None
    """The code that is sent at its first flip."""


@dataclass(frozen=True)
class CrossStep(Step):
    """A fixation cross, on which drift is measured."""

    kind = "cross"


@dataclass(frozen=True)
class BlankStep(Step):
    """The background alone."""

    kind = "blank"


@dataclass(frozen=True)
class Lettering:
    """Some words on a trial's screen. What is None has its usual value."""

    text: str
    place: Place | None = None
    size_px: float | None = None
    colour: tuple[int, int, int] | None = None


@dataclass(frozen=True)
class TextStep(Step):
    kind = "text"
    words: Lettering


@dataclass(frozen=True)
class PlannedImage:
    image: ImageId
    name: str = ""
    """Tells it from the others of its step. It is the name of its area, and of a click on it."""
    place: Place | None = None
    """None is the centre, and as large as the screen allows."""


@dataclass(frozen=True)
class ShowStep(Step):
    """One image or clip, or several at once."""

    kind = "show"
    images: tuple[PlannedImage, ...]
    caption: Lettering | None = None
    cross: bool = False
    """Whether the fixation cross stays on the screen."""
    ends_with_clips: bool = False
    """Whether its longest clip, if it has any, sets its duration. See `with_clip_lengths`."""


@dataclass(frozen=True)
class RatingStep(Step):
    """A question, and a scale of whole numbers that takes a key or a click."""

    kind = "rating"
    question: str
    least: int
    most: int
    labels: tuple[str, ...] = ()
    """Spread evenly from the least to the most."""


@dataclass(frozen=True)
class TypedStep(Step):
    """A question, and a line that the participant types and confirms."""

    kind = "type"
    question: str


@dataclass(frozen=True)
class FeedbackStep(Step):
    """Whether the trial's last response was right. What is None has the study's usual words."""

    kind = "feedback"
    correct: str | None = None
    wrong: str | None = None
    too_slow: str | None = None


@dataclass(frozen=True)
class CountStep(Step):
    """The operator keys in a spoken number, and may begin during the image before it."""

    kind = "count"
    tag: str | None
    """The areas that are counted, if the protocol says."""


@dataclass(frozen=True)
class PlannedTrial:
    variables: Mapping[str, str]
    """What sets the trial apart from others, its `task` among them."""
    steps: tuple[Step, ...]
    block: int = 0
    """Its task's place in the group's list. A task can recur, and each block has instructions."""
    instructions: str = ""
    practice: bool = False
    break_before: bool = False

    @property
    def task(self) -> str:
        return self.variables["task"]

    @property
    def images(self) -> tuple[ImageId, ...]:
        shows = (step for step in self.steps if isinstance(step, ShowStep))
        return tuple(each.image for step in shows for each in step.images)

    @property
    def duration_s(self) -> float:
        """At its longest, without the steps that wait for somebody."""
        return sum((step.ending.duration_s or 0) + step.ending.jitter_s for step in self.steps)
