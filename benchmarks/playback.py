"""Whether 1080p at 60 frames a second stays decoded ahead: python -m benchmarks.playback

A session plays one long clip in real time, with the decoder, the tracker's thread, the recorder and
an operator's view all at work. The screen is a stand-in that refreshes at 60 Hz and copies each
frame once, as sending it to a graphics card does. `--window` uses a real one. Every frame has its
number in it, which is read back and set against frames.tsv.

The clip is ten seconds of panning texture, repeated. It fails if a frame is late for want of
decoding, memory grows, a sample is lost or the log is wrong.
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import av
import cv2
import numpy as np

from gazelab.experiment.displays.projector import Projector
from gazelab.experiment.displays.psychopy import SWITCH_S, open_display
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.views import Page, Panel, View
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import plan_new
from gazelab.experiment.simulation.autopilot import autopilot
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS
from gazelab.experiment.trackers.software_source import GeneratedTracker
from gazelab.session.columns import read_columns
from gazelab.session.folder import Session
from gazelab.session.frames import session_log
from gazelab.session.info import Device
from gazelab.stimuli.video.encoding import write_clip
from tests.experiment.clip_studies import clip_study
from tests.experiment.rigs import HURRIED
from tests.videos import number_in, numbered_frame

WIDTH, HEIGHT, RATE_HZ = 1920, 1080, 60
LOOP_S = 10
BAND_PX = 32
MOST_GROWTH_MB = 25
"""Three frames."""


def write_long_clip(path: Path, length_s: int, megabits: float) -> None:
    random, loop_s = np.random.default_rng(0), min(LOOP_S, length_s)
    wide = WIDTH + 3 * loop_s * RATE_HZ
    layers = (
        cv2.resize(25 * random.standard_normal((HEIGHT // px, wide // px, 3), "f"), (wide, HEIGHT))
        for px in (3, 12, 90)
    )
    texture = np.clip(128 + sum(layers), 0, 255).astype(np.uint8)

    def frame(number: int) -> np.ndarray:
        picture = texture[:, 3 * number : 3 * number + WIDTH].copy()
        picture[:BAND_PX] = numbered_frame(number, (WIDTH, BAND_PX))
        patch = random.integers(0, 256, (45, 80, 3), np.uint8)  # So that it needs all of its bits.
        picture[400:760, 640:1280] = cv2.resize(patch, (640, 360))
        return picture

    numbers, part = np.arange(loop_s * RATE_HZ), path.with_suffix(".part.mp4")
    bits_per_s = round(megabits * 1e6)
    write_clip(part, map(frame, numbers), numbers / RATE_HZ, loop_s, max_bits_per_s=bits_per_s)
    with av.open(path, "w") as target:
        stream = None
        for start_s in range(0, length_s, loop_s):
            with av.open(part) as source:
                stream = stream or target.add_stream_from_template(source.streams.video[0])
                for packet in (each for each in source.demux() if each.size):
                    shift = round(start_s / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    if packet.pts * packet.time_base < length_s:
                        target.mux(packet)
    part.unlink()


class SteadyTracker(GeneratedTracker):
    """It looks at the centre, and notes the time of every sample that it sends."""

    def __init__(self, protocol) -> None:
        super().__init__(protocol)
        self.device = Device(model="steady", rate_hz=self._rate_hz)
        self.first, self.sent = None, 0
        self._row = [0.5 if "norm" in name else 1 for name in SAMPLE_COLUMNS[2:]]

    @classmethod
    def connect(cls, protocol, study, seed):
        return cls(protocol)

    def samples(self, first: int, count: int) -> np.ndarray:
        block = self.blank_samples(first, count)
        block[:, 2:] = self._row
        self.first, self.sent = self.first or first, self.sent + count
        return block


class StandIn(VirtualDisplay):
    has_operator = True

    def __init__(self) -> None:
        super().__init__()
        self.numbers: list[int] = []
        self._projector = Projector()
        self._card = np.zeros((HEIGHT, WIDTH, 4), np.uint8)

    def prepare(self, views: Sequence[View]) -> None:
        self._projector.want(views)

    def ready(self, views: Sequence[View]) -> bool:
        for bitmap in self._projector.unsent():
            self._send(bitmap)
        return all(map(self._projector.is_ready, views))

    def cue(self, view: View, frames: Sequence[int]) -> Sequence[int]:
        return self._projector.cue(view, frames)

    def show(self, page: Page) -> int:
        for bitmap in self._projector.bitmaps(page.view).values():
            self._send(bitmap)
            self.numbers.append(number_in(self._card[:BAND_PX]))
        time.sleep(-time.perf_counter() % (1 / self.refresh_hz))
        return real_time_us()

    def show_operator(self, panel: Panel) -> None:
        self._projector.glimpses(panel.page.view)

    def close(self) -> None:
        self._projector.close()

    def _send(self, bitmap) -> None:
        if bitmap.rgba is not None:
            np.copyto(self._card, bitmap.rgba)
            bitmap.rgba = None


@contextmanager
def watching_memory() -> Iterator[list[tuple[int, float, float]]]:
    """The time, the resident megabytes and the CPU seconds, twice a second. It needs Linux."""
    readings, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
            readings.append((real_time_us(), megabytes, time.process_time()))

    threading.Thread(target=watch, daemon=True).start()
    yield readings
    done.set()


def measure(folder: Path, options: argparse.Namespace) -> bool:
    study = clip_study(
        folder,
        {"long": lambda path: write_long_clip(path, options.seconds, options.megabits)},
        screen={"width_px": WIDTH, "height_px": HEIGHT},
        tracker={"rate_hz": options.tracker_hz},
    )
    protocol, tracker = study.protocol, SteadyTracker(study.protocol)
    sys.setswitchinterval(SWITCH_S)
    screen = open_display(protocol, real_time_us) if options.window else closing(StandIn())
    with screen as display, watching_memory() as readings:
        loop = FrameLoop(protocol, display, tracker, autopilot(lambda: 0), HURRIED)
        session = Session.open(record(plan_new(study, "p1", "simulated", None, seed=0), loop))
    ((_, shown),), flips = session.presentations, session_log(session)[1, 1]
    played, lasted_s = shown.playback, (shown.offset_us - shown.onset_us) / 1e6

    during = np.array([each for each in readings if shown.onset_us < each[0] < shown.offset_us])
    tenths_mb = [np.median(part) for part in np.array_split(during[:, 1], min(10, len(during)))]
    cores = 1e6 * np.ptp(during[:, 2]) / np.ptp(during[:, 0])
    stored_us = read_columns(session.folder / "gaze.tsv", ["system_time_us"])["system_time_us"]
    sent_us = np.round((tracker.first + np.arange(tracker.sent)) * (1e6 / options.tracker_hz))
    lost = len(np.setdiff1d(sent_us, stored_us))
    # A flip that repeats a frame although the next was due is the decoder's doing.
    behind_s = (flips.time_us - shown.onset_us) / 1e6 - flips.clip_s
    starved = int(np.sum((np.diff(flips.frame) == 0) & (behind_s[1:] > 0.75 / RATE_HZ)))
    megabits = 8e-6 * study.image_path("long", "rgb").stat().st_size / options.seconds

    print(f"clip         {WIDTH}x{HEIGHT}, {RATE_HZ} a second, H.264 at {megabits:.1f} Mbit/s")
    print(f"lasted       {lasted_s:.3f} s of {options.seconds}, on {cores:.2f} cores")
    print(f"decoder      {played.delayed} frames late, {starved} flips without their frame")
    print(f"screen       {shown.late_frames} of {shown.frames} flips late")
    print(f"dropped      {played.dropped} of {played.frames} frames")
    print("memory, MB  ", *(f"{each:.0f}" for each in tenths_mb))
    print(f"gaze         {lost} of {tracker.sent} samples lost at {options.tracker_hz:g} Hz")
    wrong = 0
    if not options.window:
        wrong = int(np.sum(flips.frame % (LOOP_S * RATE_HZ) != display.numbers))
        print(f"log          {wrong} of {len(flips.frame)} flips differ from the pixels")
    return not (
        played.delayed or lost or wrong or max(tenths_mb[1:]) > tenths_mb[1] + MOST_GROWTH_MB
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="the clip's length, at least 3")
    parser.add_argument("--megabits", type=float, default=12, help="its bit rate, at most")
    parser.add_argument("--tracker-hz", type=float, default=600)
    parser.add_argument("--window", action="store_true", help="play on a screen of 1920 x 1080")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not measure(Path(folder), parser.parse_args()))


if __name__ == "__main__":
    main()
