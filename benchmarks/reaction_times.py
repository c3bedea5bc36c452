"""How far reaction times are off in a real window: python -m benchmarks.reaction_times

A session runs under Xvfb while another process presses a key at a random, known moment of each
step, through the X server's test extension. Xvfb has no refresh, so each flip is made to block
until the next tick of 60 Hz, as it does on a monitor. The session runs once with the X server's
time stamps, and once without them, which is how keys are timed on Windows and macOS.

On a busy computer the sender or the server is held up, and the true moment is itself unknown. So
the presses that the server confirmed within 1 ms are also given apart, as `prompt`.
"""

import argparse
import ctypes
import multiprocessing
import os
import random
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from gazelab.experiment.displays.psychopy import open_display
from gazelab.experiment.displays.psychopy.window import import_visual
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.trackers.mouse import MouseTracker
from gazelab.protocols.steps import Ending, Lettering, PlannedTrial, TextStep
from gazelab.session.folder import Session
from tests.experiment.desk import xvfb
from tests.experiment.rigs import HURRIED, Operator, few_points, short_study

SIZE_PX = 640, 360
PROMPT_MS = 1


def press_when_told(line: Connection) -> None:
    """Press F a random time after each message, and at the end say when each went and came."""
    xlib, xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    server = ctypes.c_void_p(xlib.XOpenDisplay(None))
    key, draw, moments_us = xlib.XKeysymToKeycode(server, ord("f")) & 255, random.Random(0), []
    while line.recv():
        time.sleep(draw.uniform(0.03, 0.13))
        for down in (True, False):
            xtest.XTestFakeKeyEvent(server, key, down, ctypes.c_ulong(0))
        sent_us = real_time_us()
        xlib.XSync(server, False)
        moments_us.append((sent_us, real_time_us()))
    line.send(moments_us)


def make_flips_block() -> None:
    import_visual()
    from pyglet import gl
    from pyglet.window.xlib import XlibWindow

    swap = XlibWindow.flip

    def flip(window) -> None:
        swap(window)
        gl.glFinish()
        time.sleep(-time.perf_counter() % (1 / 60))

    XlibWindow.flip = flip


def errors_ms(presses: int, *, stamped: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each recorded reaction time less the true one, and how long its key took to send."""
    context = multiprocessing.get_context("spawn")
    line, theirs = context.Pipe()
    finger = context.Process(target=press_when_told, args=(theirs,), daemon=True)
    finger.start()

    class Cueing(MouseTracker):
        def meets(self, *_):
            line.send(True)
            return ()

    class Plan(SittingPlan):
        step = TextStep(Lettering("Press F"), ending=Ending(keys=("f",)))
        trials = (PlannedTrial({"task": "counting"}, (step,)),) * presses

    def edit(protocol) -> None:
        few_points(protocol)
        protocol["screen"].update(width_px=SIZE_PX[0], height_px=SIZE_PX[1])

    with tempfile.TemporaryDirectory() as folder:
        study = short_study(Path(folder), edit=edit)
        protocol, tracker = study.protocol, Cueing(study.protocol)
        with open_display(protocol, tracker.now_us) as display:
            display.synced, display.refresh_hz = True, 60
            display.window.events.stamped = stamped
            loop = FrameLoop(protocol, display, tracker, Operator(), HURRIED)
            trials = Session.open(record(Plan(study, protocol, "p1", "A", 0, "mouse"), loop)).trials
    line.send(False)
    shown = [trial.presentations[0] for trial in trials]
    late, frames = sum(each.late_frames for each in shown), sum(each.frames for each in shown)
    print(f"{late} of {frames} frames were late.")
    sent_us, confirmed_us = np.transpose(line.recv())
    finger.join()
    true_us = sent_us - [trial.onset_us for trial in trials]
    recorded_us = [trial.responses[0].rt_us for trial in trials]
    return (recorded_us - true_us) / 1000, (confirmed_us - sent_us) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presses", type=int, default=200)
    presses = parser.parse_args().presses
    with xvfb(SIZE_PX) as os.environ["DISPLAY"]:
        make_flips_block()
        print("timed by   keys    presses  delay_ms     sd_ms  least_ms   most_ms", flush=True)
        for name, stamped in (("X11 stamps", True), ("polling", False)):
            all_ms, sending_ms = errors_ms(presses, stamped=stamped)
            for keys, off_ms in (("all", all_ms), ("prompt", all_ms[sending_ms < PROMPT_MS])):
                if len(off_ms) > 1:
                    figures = off_ms.mean(), off_ms.std(ddof=1), off_ms.min(), off_ms.max()
                    columns = (f"{each:9.2f}" for each in figures)
                    print(f"{name:10} {keys:7} {len(off_ms):7}", *columns, flush=True)


if __name__ == "__main__":
    main()
