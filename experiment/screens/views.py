"""What can be on a screen, as values. Positions are screen pixels from the top-left corner."""

from dataclasses import dataclass, field
from pathlib import Path

from gazelab.experiment.quality.calibration_result import CalibrationResult
from gazelab.geometry import Rect
from gazelab.protocols.schema.procedure import CalibrationSettings
from gazelab.protocols.steps import CountStep, ImageId, Lettering
from gazelab.session.trials import Playback, Response
from gazelab.stimuli.video.timing import Timing

Keys = tuple[tuple[str, str], ...]
"""The keys that work, each with what it does."""
XY = tuple[float, float]


@dataclass(frozen=True)
class Blank:
    """The background alone."""


@dataclass(frozen=True)
class Cross:
    """The fixation cross, at the screen's centre."""


@dataclass(frozen=True)
class Stimulus:
    """A trial's image or clip."""

    image: ImageId
    path: Path
    rect: Rect
    count: CountStep | None = None
    """What is to be counted in it, if anything."""
    name: str = ""
    """Tells it from others that are shown with it."""
    timing: Timing | None = field(default=None, compare=False, repr=False)
    """Only a clip has it."""
    sha256: str = field(default="", compare=False, repr=False)
    """That of the file which the session has on record."""


@dataclass(frozen=True)
class Images:
    """Several images at once, or one with a caption or with the cross."""

    stimuli: tuple[Stimulus, ...]
    caption: Lettering | None = None
    cross: bool = False


@dataclass(frozen=True)
class Wording:
    """The words of a text step or of feedback."""

    lettering: Lettering


@dataclass(frozen=True)
class Scale:
    """A question above the whole numbers from `least` to `most`."""

    question: str
    least: int
    most: int
    labels: tuple[str, ...] = ()
    hint: str = ""
    chosen: int | None = None
    """Where the arrow keys have moved to, before the answer is given."""


@dataclass(frozen=True)
class TypedLine:
    """A question above what the participant has typed so far."""

    question: str
    text: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Dot:
    """A calibration target. It shrinks from `size` 1 to 0, then explodes from `burst` 0 to 1."""

    x_px: float
    y_px: float
    size: float = 0
    burst: float = 0


@dataclass(frozen=True)
class Message:
    """A page of text."""

    title: str
    body: str = ""


@dataclass(frozen=True)
class Head:
    """Where the eyes are in the tracker's view, as in a mirror, from (0, 0) to (1, 1)."""

    left: XY | None = None
    right: XY | None = None
    distance_mm: float | None = None


@dataclass(frozen=True)
class Guide:
    """The head-position guide."""

    head: Head
    wanted_mm: float


@dataclass(frozen=True)
class Review:
    """The result of one calibration attempt out of `attempts`."""

    attempt: CalibrationResult
    attempts: int
    eyes: tuple[str, ...]
    limits: CalibrationSettings
    calibrated: bool = True
    """False for a tracker that can only be validated."""


StepView = Images | Wording | Scale | TypedLine
"""Those that `step_screens.py` draws."""
View = Blank | Cross | Stimulus | StepView | Dot | Message | Guide | Review


def stimuli_in(view: View) -> tuple[Stimulus, ...]:
    if isinstance(view, Images):
        return view.stimuli
    return (view,) if isinstance(view, Stimulus) else ()


def clips_in(view: View) -> list[Stimulus]:
    return [each for each in stimuli_in(view) if each.timing is not None]


@dataclass(frozen=True)
class Page:
    """A view with its footer. Only a page that waits for a key has one."""

    view: View
    keys: Keys = ()
    entry: tuple[str, str] | None = None
    """A label, and what has been typed after it."""
    recording: str = ""
    """What is being recorded, if anything."""
    flash: bool = False
    """Whether the photodiode's patch, if there is one, is white."""
    pointer: bool = False
    """Whether the mouse can be seen."""
    responding: bool = False
    """Whether a reaction time is being taken."""


@dataclass
class OperatorStatus:
    """What the operator's screen says beside the page."""

    title: str = ""
    trial: int = 0
    trials: int = 0
    drift_deg: float | None = None
    notice: str = ""
    recording: str = ""
    """What is being recorded, if anything."""
    recalibrate: bool | None = None
    """Whether the operator wants a calibration before the next image. None outside the trials."""
    step: str = ""
    """The one that is running, such as `2/4 show`."""
    response: str = ""
    """The participant's last, such as `f, 612 ms`."""
    correct: bool | None = None
    """Whether that was right, if it was scored."""
    right: int = 0
    scored: int = 0
    """With `right`, the running accuracy. It starts afresh when practice begins or ends."""
    practice: bool = False
    playback: Playback | None = None
    """Of the clips on the screen, or else of the last ones."""

    def note_playback(self, playback: Playback, trial: int) -> None:
        self.playback = playback
        if playback.dropped or playback.delayed:
            faulty = f"{playback.dropped + playback.delayed} of {playback.frames}"
            self.notice = f"Trial {trial}: {faulty} clip frames were dropped or late."

    def note_response(self, response: Response, *, practice: bool) -> None:
        if practice != self.practice:
            self.practice, self.right, self.scored = practice, 0, 0
        self.response, self.correct = "none", response.correct
        if response.rt_us is not None:
            self.response = f"{response.value!s:.16}, {response.rt_us / 1e3:.0f} ms"
        self.right += response.correct is True
        self.scored += response.correct is not None


@dataclass(frozen=True)
class Panel:
    """What the operator's screen shows."""

    page: Page
    status: OperatorStatus
    head: Head | None
    """None while no samples arrive."""
    gaze_px: tuple[XY | None, XY | None]
