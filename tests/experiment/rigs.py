"""Sessions in this process: a scripted operator, and displays that tests can watch and disturb."""

import errno
import os
import time

from gazelab.experiment import recorder
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.screens.views import Dot, Stimulus
from gazelab.experiment.session.sitting import plan_new, plan_resume, record
from gazelab.experiment.simulate import autopilot
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.session.folder import Session
from tests.studies import make_study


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


def few_points(protocol):
    points = [[0.1, 0.1], [0.9, 0.9]]
    protocol["calibration"].update(points=points, validation_points=[[0.3, 0.7]])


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

    def keys(self):
        pressed, self.pressed = self.pressed, []
        return pressed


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
        self.otherwise = autopilot(type("Observer", (), {"count": 3}))

    def __call__(self, prompt):
        self.prompts.append(prompt)
        assert len(self.prompts) < 500, f"stuck at {prompt}"
        if not self.script.get(prompt):
            return self.otherwise(prompt)
        answer = self.script[prompt].pop(0)
        return (answer() if callable(answer) else answer).split()


def sit(study, operator=None, display=None, tracker=None, resume=False, participant="p1"):
    """Run a sitting and give its session."""
    display = display or Watched()
    tracker = tracker or SimulatedTracker(study.protocol, study.scenes, 1, display.now_us)
    if resume:
        plan = plan_resume(study, participant, tracker.source)
    else:
        plan = plan_new(study, participant, tracker.source, None, seed=1)
    folder = record(plan, FrameLoop(plan.protocol, display, tracker, operator or Operator()))
    return folder and Session.open(folder)


def events(session, name):
    return [event for event in session.events if event["event"] == name]


def hurry(set_attribute):
    """Shorten the waits that only people need, for sessions in real time."""
    from gazelab.experiment.calibration import routine as calibration
    from gazelab.experiment.loop import frame_loop as stage
    from gazelab.experiment.trackers import tobii

    for name, value in {"SHRINK_S": 0.06, "LOOK_S": 0.2, "BURST_S": 0.06}.items():
        set_attribute(calibration, name, value)
    set_attribute(stage, "DEAF_S", 0.01)
    set_attribute(tobii, "SEARCH_PAUSE_S", 0.01)


class Disk:
    """Takes `room` more bytes of gaze, so that a write can end in the middle of a line."""

    def __init__(self, monkeypatch):
        self.room = None
        write = recorder._Appender.write

        def limited(appender):
            if self.room is None or not appender.file.name.endswith("gaze.tsv"):
                return write(appender)
            fits = appender.file.write(appender.unwritten[: self.room])
            del appender.unwritten[:fits]
            self.room -= fits
            if appender.unwritten:
                raise OSError(errno.ENOSPC, "No space left on device")
            return None

        monkeypatch.setattr(recorder._Appender, "write", limited)

    def set_room(self, room):
        self.room = room
        time.sleep(5 * recorder.WRITE_EVERY_S)  # Virtual time outruns the writer.
        return "space"

    def fills(self):
        return Watched({(2, 5): lambda: self.set_room(50), (2, 25): lambda: self.set_room(0)})


class DyingWindow:
    """An operator's window whose process ends after one key."""

    size_px = 960, 540

    def __init__(self, number, background):
        self._keys = [["7"]]

    def pressed(self):
        return self._keys.pop() if self._keys else os._exit(1)
