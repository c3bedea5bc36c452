"""Sessions in this process: a scripted operator, and displays that tests can watch and disturb."""

import errno
import io
import os
import time
from pathlib import Path

from gazelab.experiment import recorder
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import FrameLoop, Waits
from gazelab.experiment.screens.views import Dot, Stimulus
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import plan_new, plan_resume
from gazelab.experiment.simulation.autopilot import autopilot
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.session.folder import Session
from gazelab.session.trials import Input
from tests.studies import make_study

HURRIED = Waits(deaf_s=0.01, shrink_s=0.06, look_s=0.2, burst_s=0.06)
"""Without the waits that only people need, for sessions in real time."""


def short_study(folder, duration_s=0.5, cross_s=0.1, scenes=2, edit=None, **options):
    """The paper's design, with `scenes` images in each subset."""

    def shorten(protocol):
        for task in protocol["tasks"].values():
            task["duration_s"], task["cross_s"] = duration_s, cross_s
        for subset in protocol["subsets"].values():
            subset["scenes"] = list(subset["scenes"])[:scenes]
        if edit:
            edit(protocol)

    return make_study(folder, edit=shorten, **options)


def template_study(folder, template, trials, edit=None):
    """A template with only the last rows of its tables."""

    def shorten(protocol):
        few_points(protocol)
        for table in (folder / "trials").iterdir():
            header, *rows = table.read_text(encoding="utf-8").splitlines(keepends=True)
            table.write_text("".join([header, *rows[-trials:]]), encoding="utf-8")
        for task in protocol["tasks"].values():
            task.pop("max_in_a_row", None)
        for section in ("effects", "simulation", "questions"):
            del protocol[section]
        if edit:
            edit(protocol)

    return make_study(folder, template, edit=shorten)


def few_points(protocol):
    points = [[0.1, 0.1], [0.9, 0.9]]
    protocol["calibration"].update(points=points, validation_points=[[0.3, 0.7]])


def key(value, time_us=0):
    return Input("keyboard", value, time_us, "participant")


class Watched(VirtualDisplay):
    """Keeps its pages. `during[n, frame]` is called, or pressed, at a frame of the nth image."""

    def __init__(self, during=None, has_operator=False, refresh_hz=60):
        super().__init__(refresh_hz)
        self.during, self.has_operator = during or {}, has_operator
        self.pages, self.panels, self.images, self.pressed = [], [], [], []
        self.each_frame = lambda page: None
        self._frame = 0

    def show(self, page):
        self.pages.append(page)
        self.each_frame(page)
        if isinstance(page.view, Stimulus):
            if not self.images or page.view is not self.images[-1]:
                self.images.append(page.view)
                self._frame = 0
            self._frame += 1
            if callable(action := self.during.get((len(self.images), self._frame), ())):
                action()
            else:
                self.pressed += action
        return super().show(page)

    def show_operator(self, panel):
        self.panels.append(panel)

    def inputs(self):
        pressed, self.pressed = self.pressed, []
        return [key(k, self.now_us()) if isinstance(k, str) else k for k in pressed]


class RealTime(Watched):
    """Frames at 60 Hz by a tracker's own clock. A fake device's eyes follow the dots."""

    def __init__(self, now_us, device=None, **options):
        super().__init__(**options)
        self.now_us, self.device = now_us, device

    def show(self, page):
        time.sleep(1 / 60)
        super().show(page)
        if self.device:
            self.device.looks_at = target_of(page.view)
        return self.now_us()


def target_of(view, size_px=(1920, 1080)):
    return (view.x_px / size_px[0], view.y_px / size_px[1]) if isinstance(view, Dot) else (0.5, 0.5)


class Operator:
    """Gives each prompt its next scripted answer, and after those the unattended one."""

    def __init__(self, **script):
        self.script, self.prompts = script, []
        self.otherwise = autopilot(lambda: 3)

    def __call__(self, prompt):
        self.prompts.append(prompt)
        assert len(self.prompts) < 500, f"stuck at {prompt}"
        if not self.script.get(prompt):
            return self.otherwise(prompt)
        answer = self.script[prompt].pop(0)
        return (answer() if callable(answer) else answer).split()


def sit(
    study,
    operator=None,
    display=None,
    tracker=None,
    resume=False,
    participant="p1",
    source="simulated",
    waits=None,
):
    """Run a sitting and give its session."""
    display = display or Watched()
    tracker = tracker or SimulatedTracker(study.protocol, study, 1, display.now_us)
    if resume:
        plan = plan_resume(study, participant, source)
    else:
        plan = plan_new(study, participant, source, None, seed=1)
    folder = record(plan, FrameLoop(plan.protocol, display, tracker, operator or Operator(), waits))
    return folder and Session.open(folder)


def until(condition):
    deadline_s = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.005)


def events(session, name):
    return [event for event in session.events if event["event"] == name]


def as_planned(trial):
    return trial.task, tuple(shown.stimulus.image for shown in trial.presentations)


class Disk:
    """Takes `room` more bytes of gaze, so that a write can end in the middle of a line.

    The next write first waits for as many seconds as `stalls` holds.
    """

    def __init__(self, monkeypatch):
        self.room, self.stalls = None, []
        disk, really_open = self, Path.open

        class GazeFile(io.FileIO):
            def write(self, content):
                if disk.stalls:
                    time.sleep(disk.stalls.pop())
                if disk.room is None:
                    return super().write(content)
                if not disk.room:
                    raise OSError(errno.ENOSPC, "No space left on device")
                written = super().write(content[: disk.room])
                disk.room -= written
                return written

        def opened(path, mode="r", *arguments, **options):
            if (path.name, mode) == ("gaze.tsv", "ab"):
                return GazeFile(path, mode)
            return really_open(path, mode, *arguments, **options)

        monkeypatch.setattr(Path, "open", opened)

    def set_room(self, room):
        self.room = room
        time.sleep(5 * recorder.WRITE_EVERY_S)  # Virtual time outruns the writer.
        return "space"

    def fills(self):
        return Watched({(2, 5): lambda: self.set_room(50), (2, 25): lambda: self.set_room(0)})


class DyingWindow:
    """An operator's window whose process ends after one key."""

    size_px = 960, 540

    def __init__(self, number, background, owner):
        self._keys = [[Input("keyboard", "7", 0, owner)]]

    def pressed(self):
        return self._keys.pop() if self._keys else os._exit(1)
