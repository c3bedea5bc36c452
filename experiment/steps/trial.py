"""One trial: the cross, the image, and the count."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from gazelab.experiment.inputs.key_presses import ROW, Key
from gazelab.experiment.loop.frame_loop import STOP_KEY, FrameLoop, OperatorStatus, Paused, Stopped
from gazelab.experiment.quality.accuracy_and_precision import gaze_quality, mean_known
from gazelab.experiment.screens.views import Blank, Cross, Keys, Message, Page, Stimulus, View
from gazelab.protocols.schema.procedure import Task

DRIFT_WINDOW_S = 0.4
"""The end of the cross, on which drift is measured."""
SHORTEST_CROSS_S = 0.6
"""On a shorter cross the eyes may not have arrived, so drift is not measured."""


class TrialKeys:
    """What the operator asks for while a trial runs. None of it disturbs the image."""

    def __init__(self, status: OperatorStatus) -> None:
        self.count, self._status = "", status
        self.pause = False
        self.entered: Key | None = None
        """The key that confirmed the count."""

    def press(self, key: Key) -> None:
        if self.pause and key.lower() in ("y", "escape"):
            raise Paused if key == "escape" else Stopped
        if key == "escape" or key.lower() == "n":
            self.pause = key == "escape"
        else:
            self.type(key)

    def type(self, key: Key | None) -> None:
        if key in ("c", "C"):
            self._status.recalibrate = not self._status.recalibrate
        elif key == "enter":
            self.entered = self.entered or (key if self.count else None)
        elif key == "backspace":
            self.count, self.entered = self.count[:-1], None
        elif key and (digit := key.removeprefix(ROW)).isdecimal():
            # After Enter a digit corrects the count: "five, no, six" is not 56.
            self.count, self.entered = (digit if self.entered else self.count + digit)[:4], None

    @property
    def recalibrate_key(self) -> tuple[str, str]:
        return "c", "Cancel recalibration" if self._status.recalibrate else "Recalibrate next"

    def page(self, view: View, task: Task) -> Page:
        keys: Keys = self.recalibrate_key, STOP_KEY
        if self.pause:
            keys = ("y", "Stop now, in the middle of the image"), ("n", "Do not stop")
        if task.response != "count" or not isinstance(view, Stimulus):
            return Page(view, keys)
        label = "Count (confirmed)" if self.entered else "Count"
        return Page(view, (("0-9", "Count"), ("enter", "Confirm"), *keys), (label, self.count))


def show_cross(loop: FrameLoop, task: Task, number: int, keys: TrialKeys) -> None:
    """Show the cross for its time. It never waits for the gaze, so it cannot trap anyone."""
    if task.cross_s:
        for frame in _frames(loop, Cross(), task.cross_s, task, keys):
            if frame == 1:
                loop.log("cross", trial=number)
            if keys.pause:
                raise Paused


def show_image(
    loop: FrameLoop, stimulus: Stimulus, number: int, eyes: tuple[str, ...], keys: TrialKeys
) -> None:
    """Show an image. However that ends, its onset and offset are both recorded."""
    task = loop.protocol.tasks[stimulus.cell.task]
    keys.count, keys.entered = "", None  # What was typed before it is no count of this image.
    frames, interrupted, late_us = 0, True, []
    last_us = before_us = loop.flip_us
    logged = False

    def log_onset(drift_deg: float | None) -> None:
        cell, rect = stimulus.cell._asdict(), asdict(stimulus.rect)
        loop.log("onset", trial=number, **cell, rect=rect, drift_deg=drift_deg)

    try:
        for frames in _frames(loop, stimulus, task.duration_s, task, keys):
            if frames == 1:
                measurable = task.cross_s >= SHORTEST_CROSS_S
                loop.status.drift_deg = _drift_deg(loop, eyes) if measurable else None
                log_onset(loop.status.drift_deg)
                logged = True
            elif loop.flip_us - last_us > 1.5 * loop.period_us:
                late_us.append(loop.flip_us)
            last_us = loop.flip_us
        interrupted = False
    finally:
        if loop.flip_us != before_us:
            if not logged:  # Cut short between its first flip and the event, yet it was seen.
                log_onset(None)
            try:
                key = loop.frame(Page(Blank()))
                if loop.flip_us - last_us > 1.5 * loop.period_us and not interrupted:
                    late_us.append(loop.flip_us)
            finally:
                loop.log(
                    "offset",
                    trial=number,
                    interrupted=interrupted,
                    frames=max(frames, 1),
                    late_frames=len(late_us),
                    late_flips_us=late_us[:100],
                )
    if key:
        with suppress(Paused):  # The image is over, so the pause that is due comes soon enough.
            keys.press(key)


def _frames(
    loop: FrameLoop, view: View, duration_s: float, task: Task, keys: TrialKeys
) -> Iterator[int]:
    """Count frames from 1, ending so that the next flip is the one nearest to the deadline."""
    page, operator = Page(view), keys.page(view, task)
    frame, last_us = 0, 0.0
    while not frame or loop.flip_us < last_us:
        key = loop.frame(page, operator)
        if not frame:
            last_us = loop.flip_us + duration_s * 1e6 - 1.5 * loop.period_us
        frame += 1
        yield frame
        loop.watch_tracker()
        if key:
            keys.press(key)
            operator = keys.page(view, task)


def _drift_deg(loop: FrameLoop, eyes: tuple[str, ...]) -> float | None:
    samples = loop.feed.between(loop.flip_us - DRIFT_WINDOW_S * 1e6, loop.flip_us)
    centre_px = loop.screen.width_px / 2, loop.screen.height_px / 2
    return mean_known(
        gaze_quality(loop.feed.gaze_px(samples, eye), centre_px, loop.screen).accuracy_deg
        for eye in eyes
    )


def ask_count(loop: FrameLoop, number: int, keys: TrialKeys) -> None:
    """Record the spoken count, going on from what was typed during the image."""
    view = Message("How many?", f"The count for image {number}.")
    offered = ("0-9", "Count"), ("enter", "Confirm"), ("x", "No answer")

    def page() -> Page:
        return Page(view, (*offered, keys.recalibrate_key), ("Count", keys.count))

    # Not deaf at first, as the operator may be in the middle of a number.
    presses = loop.prompt("count", page, meanwhile=Blank(), deaf=False)
    while not (answer := keys.entered):
        if (answer := next(presses)) and answer.lower() == "x":
            break
        keys.type(answer)
    count = int(keys.count) if keys.entered else None
    loop.log("response", time_us=answer.time_us, trial=number, count=count)
