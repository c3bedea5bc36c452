"""A device behind the Tobii SDK's real Python layer, in place of its native library.

It serves whichever SDK is first on the path: 2.1, or 1.11, which imports that library alike.
"""

import csv
import math
import sys
import threading
import time
import types
from importlib import metadata

import numpy as np

NATIVE = "tobiiresearch.interop.python3.tobii_research_interop"
GAZE, NOTIFICATIONS = 1, 5
OK, CONNECTION_FAILED, TIMED_OUT, FAILED = 0, 204, 205, 214
ALREADY_CALIBRATING, NOT_CALIBRATING, NO_DISPLAY_AREA = 210, 211, 14
CLOCK_OFFSET_US = 7_000_000_000
"""The SDK's clock is not Python's."""


def sdk_version():
    return metadata.version("tobii-research")


def is_sdk_1():
    return sdk_version().startswith("1.")


def now_us():
    return time.perf_counter_ns() // 1000 + CLOCK_OFFSET_US


def install(device):
    """Send the SDK's calls to this device. The real library is never loaded."""
    if NATIVE not in sys.modules:
        native = sys.modules[NATIVE] = types.ModuleType(NATIVE)
        native.startup = native.cleanup = lambda: None
        native.call_function = lambda *call: native.device.call(*call)
    native = sys.modules[NATIVE]
    assert not hasattr(native, "__file__"), "the real native library is loaded"
    native.device = device
    return device


def read_recording(path):
    """The gaze dictionaries that a lab's script dumped."""

    def value(name, text):
        if text.startswith("("):
            return tuple(map(float, text.strip("()").split(",")))
        return float(text or "nan") if "diameter" in name else int(text)

    with path.open(newline="") as file:
        return [
            {name: value(name, text) for name, text in row.items()} for row in csv.DictReader(file)
        ]


def looking_at(x, y):
    sample = {}
    for eye, side_mm in (("left", -31.0), ("right", 31.0)):
        sample |= {
            f"{eye}_gaze_point_on_display_area": (x, y),
            f"{eye}_gaze_point_in_user_coordinate_system": (528 * (x - 0.5), 297 * (1 - y), 0.0),
            f"{eye}_gaze_point_validity": 1,
            f"{eye}_gaze_origin_in_user_coordinate_system": (side_mm, 150.0, 690.0),
            f"{eye}_gaze_origin_validity": 1,
            f"{eye}_pupil_diameter": 3.5,
            f"{eye}_pupil_validity": 1,
        }
    return sample


def without_eyes(sample):
    lost = {name: 0 for name in sample if name.endswith("validity")}
    return sample | lost | {n: (math.nan,) * len(v) for n, v in sample.items() if type(v) is tuple}


class FakeDevice:
    """Looks at `looks_at`, or replays a recording. Tests break it by setting its attributes.

    Like real trackers it drops its rate on entering calibration, blocks while it collects, and
    skips samples while it sees no eyes. Its viewer blinks whenever no dot holds their gaze.
    """

    def __init__(self, rate_hz=60, replay=None):
        self.rate_hz, self.rates_hz, self.replay = rate_hz, [rate_hz], replay
        self.serials, self.size_mm = ["TPNA1-0001"], (528.0, 297.0)
        self.looks_at = 0.5, 0.5
        self.calibration_rate_hz, self.refuses_rate = 33, lambda: False
        self.sees_eyes, self.sends_unseen = True, 0
        """Without eyes it sends every nth sample, or with 0 none."""
        self.blink_us = 50_000
        self.collect_s, self.unseen_collect_s = 0.05, 10
        self.alter = lambda sample: sample
        self.empty_searches, self.samples_a_point = 0, 4
        self.statuses = {}
        """By function, the statuses that its next calls give without doing anything."""
        self.hangs, self.released = set(), threading.Event()
        self.silent = self.unplugged = self.calibrating = False
        self.calibration, self.points, self.computed = b"of the person before", [], 0
        self.sent, self.calls, self.callbacks = [], [], {}
        self._sending = threading.RLock()
        self._position = 8 if is_sdk_1() else 7

    def call(self, name, arguments, done):
        self.calls.append((name, arguments, threading.current_thread()))
        if name in self.hangs or "all" in self.hangs:
            self.released.wait()
        if self.statuses.get(name):
            done((self.statuses[name].pop(0), None))
        elif self.unplugged and arguments and name != "unsubscribe_from":
            done((CONNECTION_FAILED, None))
        else:
            done(getattr(self, f"_{name}")(*arguments) or (OK, None))
        return OK

    def called(self, name):
        return [arguments[1:] for called, arguments, _ in self.calls if called == name]

    def notify(self, kind, **details):
        if callback := self.callbacks.get(NOTIFICATIONS):
            callback({"notification_type": f"eyetracker_notification_{kind}", **details})

    def change_rate(self, rate_hz):
        self.rate_hz = rate_hz
        self.notify("gaze_output_frequency_changed", gaze_output_frequency=float(rate_hz))

    def unplug(self):
        self.unplugged, self.calibrating, self.calibration = True, False, b"default"
        self.notify("connection_lost")

    def _stream(self, callback):
        due_us, beat = now_us(), 0
        while self.callbacks.get(GAZE) is callback:
            while due_us < now_us():
                blinks = self.looks_at == (0.5, 0.5) and due_us % 700_000 < self.blink_us
                seen = self.sees_eyes and not blinks
                skipped = not seen and (not self.sends_unseen or beat % self.sends_unseen)
                with self._sending:
                    works = not (self.silent or self.unplugged)
                    if self.callbacks.get(GAZE) is callback and works and not skipped:
                        self._send(callback, round(due_us), seen)
                due_us, beat = due_us + 1e6 / self.rate_hz, beat + 1
            time.sleep(0.002)

    def _send(self, callback, time_us, seen):
        count = len(self.sent)
        sample = (
            self.replay[count % len(self.replay)] if self.replay else looking_at(*self.looks_at)
        )
        sample = sample if seen else without_eyes(sample)
        stamps = {"system_time_stamp": time_us, "device_time_stamp": count}
        callback(self.alter(sample | stamps))
        self.sent.append(time_us)
        if guide := self.callbacks.get(self._position):
            sway = 0.01 * math.sin(time_us / 1e6)
            guide(
                {
                    "left_user_position": (0.58 + sway, 0.48, 0.5),
                    "left_user_position_validity": int(seen),
                    "right_user_position": (0.42 + sway, 0.5, 0.5),
                    "right_user_position_validity": int(seen),
                }
            )

    def _terminate(self):
        pass

    def _get_sdk_version(self):
        return OK, f"{sdk_version()}.fake"

    def _get_system_time_stamp(self):
        return OK, now_us()

    def _find_all_eyetrackers(self):
        self.empty_searches -= 1
        found = [] if self.empty_searches >= 0 or self.unplugged else self.serials
        return OK, [
            {
                "address": f"fake://{serial}",
                "device_name": "",
                "serial_number": serial,
                "model": "Fake Nano",
                "firmware_version": "1.0",
                "runtime_version": "1.0",
                "device_capabilities": ("capability_can_do_screen_based_calibration",),
                "core_eyetracker": number,
            }
            for number, serial in enumerate(found, 1)
        ]

    def _get_gaze_output_frequency(self, _):
        return OK, float(self.rate_hz)

    def _get_all_gaze_output_frequencies(self, _):
        return OK, list(map(float, self.rates_hz))

    def _set_gaze_output_frequency(self, _, rate_hz):
        if self.refuses_rate():
            return FAILED, None
        return self.change_rate(rate_hz)

    def _get_display_area(self, _):
        half, height = self.size_mm[0] / 2, self.size_mm[1]
        corners = (-half, height, 0.0), (half, height, 0.0), (-half, 0.0, 0.0)
        return OK, dict(zip(("top_left", "top_right", "bottom_left"), corners, strict=True))

    def _subscribe_to(self, stream, _, callback):
        self.callbacks[stream] = callback
        if stream == GAZE:
            threading.Thread(target=self._stream, args=[callback], daemon=True).start()

    def _unsubscribe_from(self, stream, _):
        self.callbacks.pop(stream, None)

    def _calibration_enter_calibration_mode(self, _):
        status = ALREADY_CALIBRATING if self.calibrating else OK
        self.calibrating, self.points = True, []
        self.change_rate(self.calibration_rate_hz)
        return status, None

    def _calibration_leave_calibration_mode(self, _):
        status, self.calibrating = OK if self.calibrating else NOT_CALIBRATING, False
        return status, None

    def _screen_based_calibration_collect_data(self, _, x, y):
        if not self.sees_eyes:
            self.released.wait(self.unseen_collect_s)
            return FAILED, None
        time.sleep(self.collect_s)
        self.points.append((x, y))
        return OK if self.calibrating else NOT_CALIBRATING, None

    def _screen_based_calibration_discard_data(self, _, x, y):
        self.points = [point for point in self.points if point != (x, y)]

    def _calibration_compute_and_apply(self, _):
        self.computed += 1
        self.calibration = b"computed %d" % self.computed

    def _screen_based_calibration_get_calibration_points(self, _):
        """Several samples to a point, in 32-bit floats, some of them lost or unused."""
        return OK, [
            {
                "position": tuple(np.float32(point).tolist()),
                "left_sample_position": point if left >= 0 else (math.nan, math.nan),
                "right_sample_position": point if right >= 0 else (math.nan, math.nan),
                "left_validity": left,
                "right_validity": right,
            }
            for point in self.points
            for left, right in ((-1, -1), (0, 0), (1, -1), (1, 1))[: self.samples_a_point]
        ]

    def _calibration_retrieve(self, _):
        return OK, self.calibration

    def _calibration_apply(self, _, data):
        self.calibration = data
