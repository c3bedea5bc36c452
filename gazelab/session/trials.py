"""A trial as it really went: what was shown when, and what was answered.

The runner and every reader of other programs' files describe trials with these types.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Literal

from frozendict import frozendict
from typing_extensions import TypeVar

from gazelab.geometry import Rect
from gazelab.protocols.steps import ImageId

Person = Literal["participant", "operator"]
ResponseKind = Literal["count", "key", "click", "rating", "text"]


@dataclass(frozen=True)
class PlacedImage:
    """One of the study's images, and where it lay on the screen."""

    image: ImageId
    rect: Rect


@dataclass(frozen=True)
class Playback:
    """How a clip's frames fared, or those of several clips together."""

    frames: int = 0
    """Those that were due before it ended."""
    dropped: int = 0
    """Those of them that no flip showed."""
    delayed: int = 0
    """Those that were shown late, because they were not decoded in time."""

    def __add__(self, other: "Playback") -> "Playback":
        return Playback(
            self.frames + other.frames, self.dropped + other.dropped, self.delayed + other.delayed
        )

    @property
    def faulty_percent(self) -> float:
        return 100 * (self.dropped + self.delayed) / max(self.frames, 1)


StimulusT = TypeVar("StimulusT", default=PlacedImage)
"""A reader knows less of a stimulus than a session does, until the import has matched it."""


@dataclass(frozen=True)
class Presentation(Generic[StimulusT]):
    """One stimulus on the screen. Those that are shown at once have the same onset."""

    stimulus: StimulusT
    onset_us: int
    offset_us: int | None = None
    """None if the program died meanwhile. `Session.end_us` then says how much was recorded."""
    interrupted: bool = False
    drift_deg: float | None = None
    """At the fixation cross before it."""
    frames: int | None = None
    late_frames: int | None = None
    name: str = ""
    """Tells it from the others of its trial, if the protocol named it."""
    longest_s: float | None = None
    """The most that it was planned to last, which bounds one that has no offset."""
    playback: Playback | None = None
    """Of a clip that gazelab played. `frames` and `late_frames` count the screen's flips."""


@dataclass(frozen=True)
class StepOnset:
    """When a step began. It lasts until the next one does."""

    kind: str
    onset_us: int
    name: str = ""


@dataclass(frozen=True)
class Input:
    """A key or a click, at its own time on the session's clock and not at the next frame's."""

    device: Literal["keyboard", "mouse"]
    value: str
    time_us: int
    by: Person
    place_px: tuple[float, float] | None = None
    """Of a click, on the screen."""


@dataclass(frozen=True)
class Response:
    """An answer, with the time of the input that confirmed it."""

    kind: ResponseKind
    value: int | float | str | None
    """None if the participant gave no answer. A click on an image has that image's name."""
    time_us: int
    by: Person = "operator"
    name: str = ""
    """Of the step that asked for it."""
    rt_us: int | None = None
    """From the onset of that step. None without an answer, or if the operator keyed it in."""
    correct: bool | None = None
    """None if it is not scored."""
    place_px: tuple[float, float] | None = None
    """Of a click, on the screen."""


@dataclass(frozen=True)
class Trial(Generic[StimulusT]):
    """It has at least one presentation, if only of `NO_IMAGE`. The import numbers a reader's."""

    presentations: tuple[Presentation[StimulusT], ...]
    variables: Mapping[str, str] = frozendict()
    """In a session, its `task` is among them."""
    responses: tuple[Response, ...] = ()
    number: int = 0
    run: int = 1
    eyes: tuple[str, ...] | None = None
    """The eyes to analyse, if the operator went on with only one."""
    accuracy_deg: float | None = None
    """Of the calibration in force."""
    calibration_concerns: tuple[str, ...] = ()
    """What was wrong with that calibration, if the operator accepted a poor one."""
    stated_rate_hz: float | None = None
    """The rate that the tracker last reported in this run."""
    practice: bool = False
    steps: tuple[StepOnset, ...] = ()
    excluded: str | None = None
    """Why the researcher left it out. That is kept in `session.json`, and not among the events."""

    @property
    def task(self) -> str:
        return self.variables["task"]

    @property
    def onset_us(self) -> int:
        return self.presentations[0].onset_us

    @property
    def interrupted(self) -> bool:
        return any(each.interrupted for each in self.presentations)

    def answer(self, kind: ResponseKind) -> int | float | str | None:
        """The last response of this kind, which corrects any before it."""
        return next((r.value for r in reversed(self.responses) if r.kind == kind), None)
