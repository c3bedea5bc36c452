"""A session from consent to debrief, and what it does when something goes wrong."""

from collections.abc import Callable

from gazelab.experiment.calibration.routine import Accepted, Calibration
from gazelab.experiment.calibration.validation import as_rows, validate
from gazelab.experiment.loop.frame_loop import FrameLoop, Paused
from gazelab.experiment.loop.prompts import ask, confirm_stop
from gazelab.experiment.loop.tracker_waits import await_samples, keep_rate, start_tracker
from gazelab.experiment.quality.calibration_result import mean_quality
from gazelab.experiment.screens.typesetting import paginated
from gazelab.experiment.screens.views import Keys, Message
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.steps import run_steps
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.experiment.trackers.blocking_calls import T, TrackerError

DRIFTING_CROSSES = 3
"""So many crosses in a row past the drift limit, and the operator is asked to decide."""
_GO_ON = (("space", "Go on"),)


class Conductor:
    """Takes a participant through the session, pausing at a fault and going on after it."""

    def __init__(self, loop: FrameLoop) -> None:
        self.loop = loop
        self._shown, self._connected = 0, False
        self._calibration = Calibration(loop)
        self._accepted: Accepted | None = None
        self._instructed: str | None = None
        self._drifting = 0

    def consents(self) -> bool:
        self.loop.status.title = "Consent"
        text = Message(self.loop.protocol.title, self.loop.protocol.phrases("consent"))
        return (
            self._read("consent", text, (("y", "I agree to take part"), ("n", "I do not"))) == "y"
        )

    def calibrate(self) -> Accepted:
        return self._persist(self._calibrated)

    def ready(self) -> Accepted:
        """Return once a trial can be recorded, calibrating first if that is due."""

        def prepared() -> Accepted:
            self._wait_for_disk()
            accepted = self._calibrated()
            self._await_tracker()
            return accepted

        return self._persist(prepared)

    def run_trials(self, plan: SittingPlan, shown: int) -> None:
        """Run the trials after the first `shown`."""
        self._shown, self.loop.status.trials = shown, len(plan.trials)

        def remaining() -> None:
            while self._shown < len(plan.trials):
                self._trial(plan)

        self._persist(remaining)

    def finish(self) -> None:
        self.loop.status.recalibrate = None
        self._persist(self._closing_validation)
        self._wait_for_disk()

    def debrief(self) -> None:
        self.loop.status.title = "Debrief"
        text = Message("The end", self.loop.protocol.phrases("debrief"))
        self._read("debrief", text, (("space", "Close"), ("escape", "Close")))

    def _read(self, name: str, text: Message, keys: Keys, *, watch: bool = False) -> str:
        """Take the participant through a text. Its keys work only on its last page."""
        pages, index = paginated(text.body), 0
        while True:
            last = index == len(pages) - 1
            title = f"{text.title} ({index + 1}/{len(pages)})" if pages[1:] else text.title
            offered = keys if last else (("space", "Next page"),)
            if index:
                offered += (("backspace", "Back"),)
            page = Message(title, pages[index])
            key = ask(self.loop, name if last else "page", page, offered, public=True, watch=watch)
            if last and key != "backspace":
                return key
            index += -1 if key == "backspace" else 1

    def _calibrated(self) -> Accepted:
        status = self.loop.status
        if self._accepted is None or status.recalibrate:
            self._accepted = status.recalibrate = None  # Even if the new one is cut short.
            self._accepted, self._drifting = self._calibration.run(), 0
            self._instructed, status.recalibrate = None, False
        return self._accepted

    def _await_tracker(self) -> None:
        await_samples(self.loop)
        if self.loop.rate_in_doubt:
            keep_rate(self.loop)

    def _trial(self, plan: SittingPlan) -> None:
        loop, planned, number = self.loop, plan.trials[self._shown], self._shown + 1
        name, task = planned.task, loop.protocol.tasks[planned.task]
        self._wait_for_disk()
        eyes = self._calibrated().eyes
        if self._instructed != name:
            loop.status.title = f"Instructions: {name}"
            text = Message("Instructions", task.instructions or "Please look at the pictures.")
            loop.log("instructions", task=name)
            self._read("instructions", text, (("space", "Begin"),), watch=True)
            self._instructed = name
        loop.status.title, loop.status.trial = name, number
        self._await_tracker()
        trial = RunningTrial(loop, number, planned, plan.stimuli, eyes)
        try:
            run_steps(trial)
        finally:
            self._shown += trial.seen
        undecided = number < loop.status.trials and not loop.status.recalibrate
        if undecided and self._drift_needs_calibration():
            loop.status.recalibrate = True

    def _drift_needs_calibration(self) -> bool:
        loop, limit_deg = self.loop, self.loop.protocol.calibration.max_drift_deg
        drift_deg = loop.status.drift_deg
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
        loop.log("drift_warning", drift_deg=drift_deg)
        return ask(loop, "drift", page, (("c", "Recalibrate"), *_GO_ON)) == "c"

    def _closing_validation(self) -> None:
        """Measure how far the calibration has drifted. This is not worth a new calibration."""
        loop = self.loop
        if self._accepted is None:
            return
        loop.status.title = "Closing validation"
        page = Message("Nearly done", "Please follow the dot with your eyes once more.")
        try:
            ask(loop, "closing", page, _GO_ON, public=True, watch=True)
            measurements = validate(loop)
        except TrackerError as error:
            loop.log("closing_validation_skipped", detail=str(error))
        else:
            mean = mean_quality(measurements, self._accepted.eyes)
            loop.log("closing_validation", **mean._asdict(), validation=as_rows(measurements))

    def _persist(self, part: Callable[[], T]) -> T:
        """Try a part, with the tracker running, until neither Escape nor a fault cuts it short."""
        loop = self.loop
        while True:
            try:
                if not self._connected:
                    start_tracker(loop)
                    loop.log("tracker_started")
                    self._connected = True
                return part()
            except Paused:
                confirm_stop(loop)
            except TrackerError as error:
                # A tracker that has lost its power has lost its calibration too.
                self._accepted, self._connected = None, False
                loop.status.title = "Paused"
                loop.log("paused", cause="tracker", detail=str(error))
                page = Message(
                    "The tracker is not working",
                    f"{error}\n\nAll that was recorded is kept. Check the cable, then connect "
                    "again. The session goes on after a new calibration.",
                )
                ask(loop, "tracker", page, (("space", "Connect again"),))

    def _wait_for_disk(self) -> None:
        loop, recorder = self.loop, self.loop.recorder
        while recorder and (error := recorder.error):
            loop.status.title = "Paused"
            loop.log("paused", cause="disk", detail=error.strerror)
            page = Message(
                "The recording cannot be saved",
                f"{error.strerror}.\n\nNothing is lost so far. Free some space, then go on. To "
                "reach the desktop, stop: the terminal then waits until there is room.",
            )
            ask(loop, "disk", page, _GO_ON)
            loop.log("continued")
