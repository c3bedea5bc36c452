"""A session from consent to debrief, and what it does when something goes wrong."""

from collections.abc import Callable

from gazelab.experiment.calibration.routine import Accepted, Calibration
from gazelab.experiment.calibration.validation import as_rows, validate
from gazelab.experiment.loop.frame_loop import FrameLoop, Paused
from gazelab.experiment.loop.prompts import (
    ask,
    confirm_stop,
    consent_keys,
    operator_words,
    outlast_responses,
    titled,
    worded,
)
from gazelab.experiment.loop.tracker_waits import await_samples, keep_rate, start_tracker
from gazelab.experiment.quality.calibration_result import mean_quality
from gazelab.experiment.screens.look import typeface_of
from gazelab.experiment.screens.typesetting import paginated
from gazelab.experiment.screens.views import Keys, Message
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.steps import TRIALS_AHEAD, run_steps
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.experiment.trackers.blocking_calls import T, TrackerError
from gazelab.protocols.steps import PlannedTrial, RatingStep, TypedStep

DRIFTING_CROSSES = 3
"""So many crosses in a row past the drift limit, and the operator is asked to decide."""


class Conductor:
    """Takes a participant through the session, pausing at a fault and going on after it."""

    def __init__(self, loop: FrameLoop) -> None:
        self.loop, self._words = loop, loop.protocol.phrases
        self._shown, self._connected = 0, False
        self._calibration = Calibration(loop)
        self._accepted: Accepted | None = None
        self._introduced: tuple[int, bool] | None = None
        """The block that the participant has been told of, and whether of its practice."""
        self._rested_at = 0
        """After so many trials. A sitting that is resumed begins with no break."""
        self._responded_us: int | None = None
        """When the last trial ended, if the participant had keys to press in it."""
        self._drifting = 0

    def consents(self) -> bool:
        self.loop.status.title = "Consent"
        words = self._words
        text, keys = Message(words("title"), words("consent")), consent_keys(words)
        return self._read("consent", text, keys) == keys[0][0]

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
        self._shown = self._rested_at = shown
        self.loop.status.trials = len(plan.trials)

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
        keys = worded(self._words, space="close", escape="close")
        self._read("debrief", titled(self._words, "debrief"), keys)

    def _read(
        self, name: str, text: Message, keys: Keys, *, commands: Keys = (), watch: bool = False
    ) -> str:
        """Take the participant through a text. Its keys work only on its last page."""
        loop, words = self.loop, self._words
        pages, index = paginated(text.body, typeface_of(loop.protocol)), 0
        while True:
            last = index == len(pages) - 1
            numbered = words("page_number", title=text.title, number=index + 1, total=len(pages))
            page = Message(numbered.strip() if pages[1:] else text.title, pages[index])
            offered = keys if last else worded(words, space="next_page")
            if index:
                offered += worded(words, backspace="back")
            if self._responded_us is not None:
                outlast_responses(loop, page, self._responded_us)
                self._responded_us = None
            asked = name if last else "page"
            key = ask(loop, asked, page, offered, public=True, commands=commands, watch=watch)
            if key in dict(commands) or (last and key != "backspace"):
                return key
            index += -1 if key == "backspace" else 1

    def _calibrated(self) -> Accepted:
        status = self.loop.status
        if self._accepted is None or status.recalibrate:
            self._accepted = status.recalibrate = None  # Even if the new one is cut short.
            self._accepted, self._drifting = self._calibration.run(), 0
            self._introduced, status.recalibrate = None, False
        return self._accepted

    def _await_tracker(self) -> None:
        await_samples(self.loop)
        if self.loop.rate_in_doubt:
            keep_rate(self.loop)

    def _trial(self, plan: SittingPlan) -> None:
        loop, planned, number = self.loop, plan.trials[self._shown], self._shown + 1
        self._wait_for_disk()
        if planned.break_before and self._rested_at != self._shown:
            self._take_break()
        eyes = self._calibrated().eyes
        self._introduce(planned, plan.trials[self._shown - 1] if self._shown else None)
        loop.status.title = planned.task + " (practice)" * planned.practice
        loop.status.trial, loop.status.drift_deg = number, None
        self._await_tracker()
        following = plan.trials[number : number + TRIALS_AHEAD]
        trial = RunningTrial(loop, number, planned, plan.placed, eyes, following)
        try:
            run_steps(trial)
        finally:
            self._shown += trial.seen
            loop.status.step = ""
            self._responded_us = loop.flip_us if _takes_keys(planned) else None
        undecided = number < loop.status.trials and not loop.status.recalibrate
        if undecided and self._drift_needs_calibration():
            loop.status.recalibrate = True

    def _take_break(self) -> None:
        loop, status, self._rested_at = self.loop, self.loop.status, self._shown
        status.title = "Break"
        text = titled(self._words, "break", done=self._shown, total=status.trials)
        keys = worded(self._words, space="go_on")
        commands = worded(operator_words(loop), c="recalibrate")
        loop.log("break_started", after_trial=self._shown)
        try:
            if self._read("break", text, keys, commands=commands, watch=True) == "c":
                status.recalibrate = True
        finally:
            loop.log("break_ended", after_trial=self._shown)

    def _introduce(self, planned: PlannedTrial, before: PlannedTrial | None) -> None:
        """Show the pages that are due before a trial. After a calibration, they are due again."""
        loop, words = self.loop, self._words
        if self._introduced == (planned.block, planned.practice):
            return
        pages = {}
        if self._introduced is None or self._introduced[0] != planned.block:
            text = planned.instructions or words("instructions")
            pages["instructions"] = Message(words("instructions_title"), text)
        if planned.practice:
            pages["practice"] = titled(words, "practice")
        elif before and before.practice:
            pages = {"practice_over": titled(words, "practice_over"), **pages}
        loop.status.title = f"Instructions: {planned.task}"
        for number, (name, page) in enumerate(pages.items(), 1):
            loop.log(name, task=planned.task)
            keys = worded(words, space="begin" if number == len(pages) else "go_on")
            self._read(name, page, keys, watch=True)
        self._introduced = planned.block, planned.practice

    def _drift_needs_calibration(self) -> bool:
        loop, limit_deg = self.loop, self.loop.protocol.calibration.max_drift_deg
        drift_deg = loop.status.drift_deg
        if drift_deg is None:
            return False
        self._drifting = self._drifting + 1 if drift_deg > limit_deg else 0
        if self._drifting != DRIFTING_CROSSES:
            return False
        words, limit, last = operator_words(loop), f"{limit_deg:g}", f"{drift_deg:.1f}"
        page = titled(words, "drift", crosses=DRIFTING_CROSSES, limit_deg=limit, drift_deg=last)
        loop.log("drift_warning", drift_deg=drift_deg)
        return ask(loop, "drift", page, worded(words, c="recalibrate", space="go_on")) == "c"

    def _closing_validation(self) -> None:
        """Measure how far the calibration has drifted. This is not worth a new calibration."""
        loop = self.loop
        if self._accepted is None:
            return
        loop.status.title = "Closing validation"
        page = titled(self._words, "closing")
        try:
            self._read("closing", page, worded(self._words, space="go_on"), watch=True)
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
                words = operator_words(loop)
                page = titled(words, "tracker", detail=error)
                ask(loop, "tracker", page, worded(words, space="connect_again"))

    def _wait_for_disk(self) -> None:
        loop, recorder = self.loop, self.loop.recorder
        while recorder and (error := recorder.error):
            loop.status.title = "Paused"
            loop.log("paused", cause="disk", detail=error.strerror)
            words = operator_words(loop)
            page = titled(words, "disk", detail=error.strerror)
            ask(loop, "disk", page, worded(words, space="go_on"))
            loop.log("continued")


def _takes_keys(trial: PlannedTrial) -> bool:
    return any(step.ending.keys or isinstance(step, RatingStep | TypedStep) for step in trial.steps)
