"""Our own work in each frame of a trial, drawing aside: python -m benchmarks.frame_work

A session runs in real time, with the recorder's and the tracker's threads at work and an
operator's view to feed. A frame's work is the time from one flip to the next wait for a flip.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import page_shapes
from gazelab.experiment.screens.views import Cross, Page, Stimulus
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import plan_new
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.protocols.schema.procedure import ScreenSettings
from tests.experiment.rigs import few_points, short_study


class TimedDisplay(VirtualDisplay):
    has_operator = True

    def __init__(self, settings: ScreenSettings) -> None:
        super().__init__()
        self.work_ms: list[tuple[float, float]] = []
        self._settings = Look(settings)
        self._flipped: tuple[float, float] | None = None

    def show(self, page: Page) -> int:
        page_shapes(page, self._settings)
        if self._flipped:
            wall_s, cpu_s = self._flipped
            wall_s, cpu_s = time.perf_counter() - wall_s, time.thread_time() - cpu_s
            self.work_ms.append((1e3 * wall_s, 1e3 * cpu_s))
        time.sleep(-time.perf_counter() % (1 / self.refresh_hz))
        in_trial = isinstance(page.view, Cross | Stimulus)
        self._flipped = (time.perf_counter(), time.thread_time()) if in_trial else None
        return real_time_us()


def measure(rate_hz: int) -> np.ndarray:
    """Wall and CPU milliseconds for each frame of four 7 s trials."""

    def edit(protocol) -> None:
        few_points(protocol)
        protocol["tracker"]["rate_hz"] = rate_hz

    with tempfile.TemporaryDirectory() as folder:
        study = short_study(Path(folder), duration_s=7, cross_s=1, scenes=1, edit=edit)
        plan = plan_new(study, "p1", "simulated", None, seed=0)
        display = TimedDisplay(study.protocol.screen)
        tracker = SimulatedTracker(study.protocol, study, seed=0)
        tracker.preview(plan.stimuli.values())
        record(plan, FrameLoop(study.protocol, display, tracker, tracker.autopilot))
    return np.array(display.work_ms)


def main() -> None:
    print("tracker  frames  clock median_ms    p99_ms    max_ms")
    for rate_hz in (60, 1200):
        for clock, work_ms in zip(("wall", "CPU"), measure(rate_hz).T, strict=True):
            figures = (f"{each:9.3f}" for each in np.percentile(work_ms, (50, 99, 100)))
            print(f"{rate_hz:4} Hz  {len(work_ms):6}  {clock:5}", *figures)


if __name__ == "__main__":
    main()
