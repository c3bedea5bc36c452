"""What a session needs from a tracker."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future

from frozendict import frozendict

from gazelab.experiment.displays.display import Display
from gazelab.experiment.inputs.key_presses import Autopilot
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.views import Stimulus, View
from gazelab.experiment.trackers.blocking_calls import TrackerError, done
from gazelab.experiment.trackers.calibrator import Calibrator, SelfCalibrator
from gazelab.experiment.trackers.feed import Feed
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import PlannedTrial, Step
from gazelab.session.info import Device
from gazelab.session.trials import Input
from gazelab.study import Study


class GazeSource(ABC):
    """An adapter sets `device` and defines `connect`, `start` and `stop`. The rest has defaults.

    Whatever may block during a session gives a future, so that the screen stays alive.
    """

    device: Device
    calibrator: Calibrator | SelfCalibrator | None = None
    """Without one, the session goes straight to validation."""
    screen_px: tuple[int, int] | None = None
    """Of the screen that it tracks, for one that knows it by its pixels."""
    versions: Mapping[str, str] = frozendict()
    """Of its maker's libraries, by package."""
    setup_program = "the tracker's own software"
    """Where the size of the screen is set, for advice."""
    autopilot: Autopilot | None = None
    """Who answers the prompts of an unattended session, if the participant is simulated."""

    @classmethod
    @abstractmethod
    def connect(cls, protocol: Protocol, study: Study, seed: int) -> "GazeSource":
        """Find the tracker and set it to the protocol's rate. `NoTrackerError` if it is absent."""

    @abstractmethod
    def start(self, feed: Feed) -> Future[None]:
        """Send samples to the feed. After a fault, a second call connects afresh."""

    @abstractmethod
    def stop(self) -> None:
        """Send no more samples."""

    def now_us(self) -> int:
        """The session's clock, which is that of the samples' `system_time_us`."""
        return real_time_us()

    def poll(self) -> None:  # noqa: B027
        """Send the samples up to now, for a source that gathers some before it sends them."""

    def explain_silence(self) -> Future[None]:
        """Called when samples stay away. It fails, unless unseen eyes can be the cause."""
        failed: Future[None] = Future()
        failed.set_exception(TrackerError("The tracker has stopped sending samples."))
        return failed

    def restore_rate(self) -> Future[float]:
        """Put the tracker back to its rate, if it has left it, and give the rate now in force."""
        assert self.device.rate_hz
        return done(self.device.rate_hz)

    def preview(self, stimuli: Iterable[Stimulus]) -> None:  # noqa: B027
        """Called before the windows open, for a source that simulates the participant."""

    def plays(self, group: str, answers: Mapping[str, str]) -> None:  # noqa: B027
        """Called before the trials, for a source that simulates the participant."""

    def attach(self, display: Display) -> None:  # noqa: B027
        """Called when the windows have opened, for a source that reads them."""

    def sees(self, view: View, flip_us: int) -> None:  # noqa: B027
        """Called at each frame, for a source that simulates the participant."""

    def meets(self, trial: PlannedTrial, step: Step, view: View, onset_us: int) -> Sequence[Input]:
        """Called at a step's first flip. A simulated participant gives the inputs to come."""
        return ()
