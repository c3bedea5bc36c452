"""Our own work in each frame of a trial, drawing aside: python -m benchmarks.frame_work

Sessions run in real time, with the threads of the recorder, the tracker and the preloader at work
and an operator's view to feed. A frame's work is the time from one flip to the next wait for a
flip, less the wait for the latest gaze. `paper` has long images, and `steps` short trials with
every kind of step that the participant answers.
"""

import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from gazelab.experiment.displays.display import LEAD_S
from gazelab.experiment.displays.preloader import Preloader
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import page_shapes
from gazelab.experiment.screens.views import Cross, Page, StepView, Stimulus, View
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import plan_new
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.study import Study
from tests.experiment.rigs import HURRIED, few_points, short_study, template_study

PAIR = [
    {"name": name, "scene": "{scene}", "x_deg": x_deg, "width_deg": 14}
    for name, x_deg in (("left", -8), ("right", 8))
]
ADDED_STEPS = [
    {"blank": {"duration_s": 0.1}},
    {"show": {"images": PAIR, "click": True, "duration_s": 2}},
    {"rating": {"question": "How sure are you?", "labels": ["not at all", "very"]}},
    {"type": {"question": "What did you see?"}},
]


class TimedDisplay(VirtualDisplay):
    has_operator = True

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.work_ms: list[np.ndarray] = []
        self._look, self._page = look, None
        self._preloader = Preloader(lambda view: page_shapes(Page(view), look))
        self.flipped_s: np.ndarray | None = None

    def prepare(self, views: Sequence[View]) -> None:
        self._preloader.want(views)

    def linger(self) -> None:
        before_s = _clocks_s()
        time.sleep(max(0, self._left_s() - LEAD_S))
        self.flipped_s += _clocks_s() - before_s

    def show(self, page: Page) -> int:
        if page != self._page:
            self._page = page
            page_shapes(page, self._look)
        self._preloader.bitmaps(page.view)
        for bitmap in self._preloader.unsent():
            bitmap.rgba = None
        if self.flipped_s is not None:
            self.work_ms.append(1e3 * (_clocks_s() - self.flipped_s))
        time.sleep(self._left_s())
        in_trial = isinstance(page.view, Cross | Stimulus | StepView)
        self.flipped_s = _clocks_s() if in_trial else None
        return real_time_us()

    def close(self) -> None:
        self._preloader.close()

    def _left_s(self) -> float:
        return -time.perf_counter() % (1 / self.refresh_hz)


class Participant(SimulatedTracker):
    """The time that it takes to invent gaze and responses is no work of a real session's."""

    display: TimedDisplay

    def sees(self, *arguments):
        return self._untimed(super().sees, *arguments)

    def meets(self, *arguments):
        return self._untimed(super().meets, *arguments)

    def poll(self):
        return self._untimed(super().poll)

    def _untimed(self, work, *arguments):
        before_s, result = _clocks_s(), work(*arguments)
        if self.display.flipped_s is not None:
            self.display.flipped_s += _clocks_s() - before_s
        return result


def _clocks_s() -> np.ndarray:
    return np.array([time.perf_counter(), time.thread_time()])


def study_of(design: str, folder: Path, rate_hz: int) -> Study:
    def edit(protocol) -> None:
        few_points(protocol)
        protocol["tracker"]["rate_hz"] = rate_hz
        if design == "steps":
            protocol["tasks"]["search"]["steps"] += ADDED_STEPS

    if design == "steps":
        return template_study(folder, "search", 4, edit)
    return short_study(folder, duration_s=7, cross_s=1, scenes=1, edit=edit)


def measure(design: str, rate_hz: int) -> np.ndarray:
    """Wall and CPU milliseconds for each frame of four trials."""
    with tempfile.TemporaryDirectory() as folder:
        study = study_of(design, Path(folder), rate_hz)
        plan = plan_new(study, "p1", "simulated", None, seed=0)
        with closing(TimedDisplay(Look.of(study.protocol))) as display:
            tracker = Participant(study.protocol, study, seed=0)
            tracker.display = display
            tracker.preview(plan.stimuli.values())
            record(plan, FrameLoop(study.protocol, display, tracker, tracker.autopilot, HURRIED))
    return np.array(display.work_ms)


def main() -> None:
    print("design  tracker  frames  clock median_ms    p99_ms    max_ms")
    for design in ("steps", "paper"):
        for rate_hz in (60, 1200):
            for clock, work_ms in zip(("wall", "CPU"), measure(design, rate_hz).T, strict=True):
                figures = (f"{each:9.3f}" for each in np.percentile(work_ms, (50, 99, 100)))
                print(f"{design:7} {rate_hz:4} Hz  {len(work_ms):6}  {clock:5}", *figures)


if __name__ == "__main__":
    main()
