"""A session from consent to debrief, and what it does when something goes wrong."""

from collections.abc import Sequence

from gazelab.experiment.attempts import mean_quality
from gazelab.experiment.calibration import Accepted, Calibration, as_rows, validate
from gazelab.experiment.stage import Paused, Stage
from gazelab.experiment.trackers.base import TrackerError
from gazelab.experiment.trial import TrialKeys, ask_count, show_cross, show_image
from gazelab.experiment.views import Message, Stimulus

DRIFTING_CROSSES = 3
"""So many crosses in a row past the drift limit, and the operator is asked to decide."""
_GO_ON = (("space", "Go on"),)


class Conductor:
    """Takes a participant through the steps, pausing at a fault and going on after it."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.shown = 0
        """The number of the last trial whose image went up."""
        self._calibration = Calibration(stage)
        self._accepted: Accepted | None = None
        self._instructed: str | None = None
        self._drifting = 0

    def connect(self) -> None:
        """Start the tracker, or raise: before a session there is nothing to pause for."""
        while True:
            try:
                return self.stage.start_tracker()
            except Paused:
                self.stage.confirm_stop()

    def consents(self) -> bool:
        self.stage.status.step = "Consent"
        page = Message(self.stage.protocol.title, self.stage.protocol.consent)
        keys = ("y", "I agree to take part"), ("n", "I do not")
        return self.stage.ask("consent", page, keys, public=True) == "y"

    def calibrate(self) -> Accepted:
        while True:
            try:
                return self._calibrated()
            except (Paused, TrackerError) as interruption:
                self._recover(interruption)

    def run_trials(self, stimuli: Sequence[Stimulus], uncounted: int | None = None) -> None:
        """Show the images after `self.shown`. `uncounted` is a trial that still lacks its count."""
        self.stage.status.trial, self.stage.status.trials = self.shown, len(stimuli)
        if uncounted:
            ask_count(self.stage, uncounted, TrialKeys())
        while self.shown < len(stimuli):
            try:
                self._trial(stimuli[self.shown])
            except (Paused, TrackerError) as interruption:
                self._recover(interruption)

    def finish(self) -> None:
        """The closing validation, which a fault merely skips, and the debrief."""
        stage = self.stage
        if accepted := self._accepted:
            try:
                stage.status.step = "Closing validation"
                page = Message("Nearly done", "Please follow the dot with your eyes once more.")
                stage.ask("closing", page, _GO_ON, public=True)
                measurements = validate(stage)
            except (Paused, TrackerError) as error:
                stage.log("closing_validation_skipped", cause=str(error) or "escape")
            else:
                mean = mean_quality(measurements, accepted.eyes)
                stage.log("closing_validation", **mean._asdict(), validation=as_rows(measurements))
        self._wait_for_disk()

    def debrief(self) -> None:
        self.stage.status.step = "Debrief"
        page = Message("The end", self.stage.protocol.debrief)
        self.stage.ask("debrief", page, (("space", "Close"), ("escape", "Close")), public=True)

    def _calibrated(self) -> Accepted:
        if self._accepted is None:
            self._accepted, self._drifting = self._calibration.run(), 0
            self._instructed = None
        return self._accepted

    def _trial(self, stimulus: Stimulus) -> None:
        stage, name, number = self.stage, stimulus.cell.task, self.shown + 1
        task = stage.protocol.tasks[name]
        self._wait_for_disk()
        eyes = self._calibrated().eyes
        if self._instructed != name:
            stage.status.step = f"Instructions: {name}"
            page = Message("Instructions", task.instructions or "Please look at the pictures.")
            stage.log("instructions", task=name)
            stage.ask("instructions", page, (("space", "Begin"),), public=True, watch=True)
            self._instructed = name
        stage.status.step, stage.status.trial = name, number
        stage.display.prepare(stimulus)
        keys = TrialKeys()
        show_cross(stage, task, number, keys)
        self.shown = number  # From here on the image counts as seen, however it ends.
        show_image(stage, stimulus, number, eyes, keys)
        if keys.pause:
            stage.confirm_stop()
        if task.response == "count":
            ask_count(stage, number, keys)
        if number < stage.status.trials and (keys.recalibrate or self._drift_needs_calibration()):
            self._accepted = None

    def _drift_needs_calibration(self) -> bool:
        stage, limit_deg = self.stage, self.stage.protocol.calibration.max_drift_deg
        drift_deg = stage.status.drift_deg
        if drift_deg is None:
            return False
        self._drifting = self._drifting + 1 if drift_deg > limit_deg else 0
        if self._drifting != DRIFTING_CROSSES:
            return False
        page = Message(
            "The gaze has drifted",
            f"At the last {DRIFTING_CROSSES} crosses it was more than {limit_deg:g}° off, and at "
            f"the last one {drift_deg:.1f}°. Either the participant moved, or they do not look at "
            "the cross.",
        )
        stage.log("drift_warning", drift_deg=drift_deg)
        return stage.ask("drift", page, (("c", "Recalibrate"), *_GO_ON)) == "c"

    def _recover(self, interruption: Exception) -> None:
        stage = self.stage
        if isinstance(interruption, Paused):
            return stage.confirm_stop()
        self._accepted = None  # A tracker that lost power has lost its calibration too.
        stage.status.step = "Paused"
        stage.log("paused", cause="tracker", detail=str(interruption))
        while True:
            page = Message(
                "The tracker is not working",
                f"{interruption}\n\nAll that was recorded is kept. Check the cable, then connect "
                "again. The session goes on after a new calibration.",
            )
            stage.ask("tracker", page, (("space", "Connect again"),))
            try:
                self.connect()
                return stage.log("continued")
            except TrackerError as error:
                interruption = error

    def _wait_for_disk(self) -> None:
        stage, recorder = self.stage, self.stage.recorder
        while recorder and (error := recorder.error):
            stage.status.step = "Paused"
            stage.log("paused", cause="disk", detail=error.strerror)
            page = Message(
                "The recording cannot be saved",
                f"{error.strerror}.\n\nNothing is lost while this screen is up. Free some space, "
                "then go on.",
            )
            stage.ask("disk", page, _GO_ON)
            stage.log("continued")
