"""A session from consent to debrief, and what it does when something goes wrong."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gazelab.experiment.calibration.routine import Accepted, Calibration, as_rows, validate
from gazelab.experiment.loop.frame_loop import FrameLoop, Paused
from gazelab.experiment.quality.accuracy_and_precision import mean_quality
from gazelab.experiment.screens.typesetting import paginated
from gazelab.experiment.screens.views import Keys, Message, Stimulus
from gazelab.experiment.steps.trial import TrialKeys, ask_count, show_cross, show_image
from gazelab.experiment.trackers.gaze_source import TrackerError

T = TypeVar("T")
DRIFTING_CROSSES = 3
"""So many crosses in a row past the drift limit, and the operator is asked to decide."""
_GO_ON = (("space", "Go on"),)


class Conductor:
    """Takes a participant through the steps, pausing at a fault and going on after it."""

    def __init__(self, loop: FrameLoop) -> None:
        self.loop = loop
        self._shown, self._connected = 0, False
        self._calibration = Calibration(loop)
        self._accepted: Accepted | None = None
        self._instructed: str | None = None
        self._drifting = 0

    def consents(self) -> bool:
        self.loop.status.step = "Consent"
        text = Message(self.loop.protocol.title, self.loop.protocol.consent)
        return (
            self._read("consent", text, (("y", "I agree to take part"), ("n", "I do not"))) == "y"
        )

    def calibrate(self) -> Accepted:
        return self._persist(self._calibrated)

    def run_trials(self, stimuli: Sequence[Stimulus], shown: int) -> None:
        """Show the images after the first `shown`."""
        self._shown, self.loop.status.trials = shown, len(stimuli)

        def remaining() -> None:
            while self._shown < len(stimuli):
                self._trial(stimuli[self._shown])

        self._persist(remaining)

    def finish(self) -> None:
        self.loop.status.recalibrate = None
        self._persist(self._closing_validation)
        self._wait_for_disk()

    def debrief(self) -> None:
        self.loop.status.step = "Debrief"
        text = Message("The end", self.loop.protocol.debrief)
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
            key = self.loop.ask(name if last else "page", page, offered, public=True, watch=watch)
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

    def _trial(self, stimulus: Stimulus) -> None:
        loop, name, number = self.loop, stimulus.cell.task, self._shown + 1
        task = loop.protocol.tasks[name]
        self._wait_for_disk()
        eyes = self._calibrated().eyes
        if self._instructed != name:
            loop.status.step = f"Instructions: {name}"
            text = Message("Instructions", task.instructions or "Please look at the pictures.")
            loop.log("instructions", task=name)
            self._read("instructions", text, (("space", "Begin"),), watch=True)
            self._instructed = name
        loop.status.step, loop.status.trial = name, number
        loop.await_samples()
        if loop.rate_in_doubt:
            loop.keep_rate()
        loop.display.prepare(stimulus)
        keys = TrialKeys(loop.status)
        show_cross(loop, task, number, keys)
        if loop.status.recalibrate:
            return  # The image is still unseen, so it can wait for the new calibration.
        self._shown = number  # From here on the image counts as seen, however it ends.
        show_image(loop, stimulus, number, eyes, keys)
        owed = task.response == "count"
        if owed and keys.entered:  # Before a stop, which would cost the count that was confirmed.
            ask_count(loop, number, keys)
        if keys.pause:
            loop.confirm_stop()
        if owed and not keys.entered:
            ask_count(loop, number, keys)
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
        return loop.ask("drift", page, (("c", "Recalibrate"), *_GO_ON)) == "c"

    def _closing_validation(self) -> None:
        """Measure how far the calibration has drifted. This is not worth a new calibration."""
        loop = self.loop
        if self._accepted is None:
            return
        loop.status.step = "Closing validation"
        page = Message("Nearly done", "Please follow the dot with your eyes once more.")
        try:
            loop.ask("closing", page, _GO_ON, public=True, watch=True)
            measurements = validate(loop)
        except TrackerError as error:
            loop.log("closing_validation_skipped", detail=str(error))
        else:
            mean = mean_quality(measurements, self._accepted.eyes)
            loop.log("closing_validation", **mean._asdict(), validation=as_rows(measurements))

    def _persist(self, step: Callable[[], T]) -> T:
        """Try a step, with the tracker running, until neither Escape nor a fault cuts it short."""
        loop = self.loop
        while True:
            try:
                if not self._connected:
                    loop.start_tracker()
                    loop.log("tracker_started")
                    self._connected = True
                return step()
            except Paused:
                loop.confirm_stop()
            except TrackerError as error:
                # A tracker that has lost its power has lost its calibration too.
                self._accepted, self._connected = None, False
                loop.status.step = "Paused"
                loop.log("paused", cause="tracker", detail=str(error))
                page = Message(
                    "The tracker is not working",
                    f"{error}\n\nAll that was recorded is kept. Check the cable, then connect "
                    "again. The session goes on after a new calibration.",
                )
                loop.ask("tracker", page, (("space", "Connect again"),))

    def _wait_for_disk(self) -> None:
        loop, recorder = self.loop, self.loop.recorder
        while recorder and (error := recorder.error):
            loop.status.step = "Paused"
            loop.log("paused", cause="disk", detail=error.strerror)
            page = Message(
                "The recording cannot be saved",
                f"{error.strerror}.\n\nNothing is lost so far. Free some space, then go on. To "
                "reach the desktop, stop: the terminal then waits until there is room.",
            )
            loop.ask("disk", page, _GO_ON)
            loop.log("continued")
