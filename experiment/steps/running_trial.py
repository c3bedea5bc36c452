"""What the steps of one trial share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.loop.prompts import confirm_stop, operator_words
from gazelab.experiment.screens.views import Blank, Stimulus, View
from gazelab.experiment.steps.operator_keys import OperatorKeys
from gazelab.protocols.steps import GazeWait, PlannedImage, PlannedTrial
from gazelab.session.trial_events import response_event
from gazelab.session.trials import Response


@dataclass
class RunningTrial:
    loop: FrameLoop
    number: int
    planned: PlannedTrial
    placed: Callable[[PlannedImage], Stimulus]
    eyes: tuple[str, ...] = ()
    """Those that the calibration in force was accepted for."""
    following: Sequence[PlannedTrial] = ()
    """The next few trials, which are loaded meanwhile."""
    seen: bool = False
    """Once it has presented something, the trial is not run again, however it ends."""
    presentations: int = 0
    judged: Response | None = None
    """The participant's latest response that is scored, or else their latest."""
    undecided: bool = False
    """Whether the step on the screen can still take a response."""
    drift_deg: float | None = None
    """At the latest cross, until a presentation has taken it."""
    overdue: GazeWait | None = None
    """A wait that ran out, and that the operator has yet to be asked about."""

    def __post_init__(self) -> None:
        self.keys = OperatorKeys(self.loop.status, operator_words(self.loop))

    @property
    def can_restart(self) -> bool:
        return not self.seen and self.judged is None

    def record(self, response: Response) -> None:
        """It is in the file when this returns, so no kill loses a response that took effect."""
        loop = self.loop
        if response.rt_us is not None:  # Any other was missed, or keyed in by the operator.
            loop.markers.response(response, self.number)
        loop.log(**response_event(self.number, response))
        if loop.recorder:
            loop.recorder.write()
        if response.by == "participant":
            self.undecided = False
            if response.correct is not None or not self.judged or self.judged.correct is None:
                self.judged = response
            loop.status.note_response(response, practice=self.planned.practice)

    def await_loading(self, views: Sequence[View]) -> None:
        """Go on only when nothing can hold these up. A blank that this costs is recorded."""
        loop = self.loop
        if loop.display.ready(views):
            return
        loop.frame_or_pause(Blank())
        loop.log("loading", trial=self.number)
        while not loop.display.ready(views):
            loop.frame_or_pause(Blank())

    def pause_if_asked(self) -> None:
        """Follow up an Escape that was pressed during the trial."""
        if self.keys.pause:
            self.keys.pause = False
            confirm_stop(self.loop)
