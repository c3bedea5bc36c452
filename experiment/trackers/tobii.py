"""A Tobii tracker, through the tobii-research SDK: version 2, or 1.11 for older models.

The SDK's calls have no timeout and its errors share no base class. So every call runs on a thread
of its own, whatever it raises becomes a `TrackerError`, and the drawing thread never calls it.
"""

import atexit
import platform
import threading
import time
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from gazelab.errors import MissingExtraError, listing
from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.views import XY
from gazelab.experiment.trackers.blocking_calls import (
    OPEN_TIMEOUT_S,
    STOP_TIMEOUT_S,
    NoTrackerError,
    TrackerError,
    exit_if_hung,
    in_thread,
)
from gazelab.experiment.trackers.calibrator import COLLECT_TRIES, Computed
from gazelab.experiment.trackers.feed import CONNECTION_LOST, RATE_CHANGED, SAMPLE_COLUMNS, Feed
from gazelab.experiment.trackers.gaze_source import GazeSource
from gazelab.protocols.schema.procedure import Point, TrackerSettings
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.info import Device, DisplayArea
from gazelab.study import Study

SEARCHES = 3
SEARCH_PAUSE_S = 1.0
_NOTICES = (
    CONNECTION_LOST,
    "connection restored",
    "stream buffer overflow",
    "display area changed",
    RATE_CHANGED,
    "device faults",
)


def _sdk() -> Any:
    try:
        import tobii_research
    except ImportError as error:
        if (python := platform.python_version()).startswith("3.10."):
            raise NoTrackerError(str(MissingExtraError("A Tobii tracker", "lab"))) from error
        raise NoTrackerError(
            f"Tobii's SDK exists for Python 3.10 only, and this is {python}. "
            "Install 3.10 from python.org, or with `uv python install 3.10`. Then, in the gazelab "
            'folder, make an environment with it and run: python -m pip install ".[lab]"'
        ) from error
    atexit.unregister(exit_if_hung)
    atexit.register(exit_if_hung)  # After the SDK's own handler, so that it runs before it.
    return tobii_research


def _other_sdk(version: str) -> str:
    """Which models need another SDK than the one that is installed."""
    if version.startswith("1."):
        return (
            "This is SDK 1, for the X2, X3, TX300, T60 and 4C. For a Nano, Spark, Fusion or "
            'Spectrum, install SDK 2: python -m pip install "tobii-research>=2.1"'
        )
    return (
        "This is SDK 2, with which a Spectrum needs the network runtime from Eye Tracker Manager "
        "2.7 or later. The X2, X3, TX300, T60 and 4C need SDK 1: python -m pip install "
        '"tobii-research==1.11.0"'
    )


def on_gaze(feed: Feed, gaze: dict[str, Any]) -> None:
    """This runs on the SDK's thread, so it only hands the sample on."""
    try:
        row = [gaze["system_time_stamp"], gaze["device_time_stamp"]]
        for eye in BOTH_EYES:
            row += (
                *gaze[f"{eye}_gaze_point_on_display_area"],
                *gaze[f"{eye}_gaze_point_in_user_coordinate_system"],
                gaze[f"{eye}_gaze_point_validity"],
                *gaze[f"{eye}_gaze_origin_in_user_coordinate_system"],
                gaze[f"{eye}_gaze_origin_validity"],
                gaze[f"{eye}_pupil_diameter"],
                gaze[f"{eye}_pupil_validity"],
            )
        feed.add(np.array(row, float).reshape(1, len(SAMPLE_COLUMNS)))
    except Exception as error:  # The SDK would swallow it.
        feed.notices.append(f"a sample could not be read ({error!r})")


def on_position(feed: Feed, guide: dict[str, Any]) -> None:
    def place(eye: str) -> XY | None:
        x, y, _ = guide[f"{eye}_user_position"]
        # The tracker's x runs to the participant's left.
        return (1 - x, y) if guide[f"{eye}_user_position_validity"] and np.isfinite(x + y) else None

    feed.eye_places = place("left"), place("right")


class TobiiTracker(GazeSource):
    """The tracker that the settings name, or the only one in reach, set to their rate."""

    calibrator: "_TobiiCalibrator"
    setup_program = "Tobii Pro Eye Tracker Manager"

    def __init__(self, settings: TrackerSettings) -> None:
        self._sdk = _sdk()
        self.versions = {"tobii_research": str(self._sdk.__version__)}
        self.calibrator = _TobiiCalibrator(self._sdk, lambda: self._tracker)
        self._serial, self._rate_hz = settings.serial, settings.rate_hz
        self._tracker: Any = None
        self._streams: list[str] = []
        self._offset_us = 0
        self._starting = threading.Lock()
        self._stopped = threading.Event()
        try:
            self.device = in_thread(self._open).result(OPEN_TIMEOUT_S)
        except futures.TimeoutError:
            raise TrackerError("The tracker does not answer. Plug it in again.") from None

    @classmethod
    def connect(cls, protocol: Protocol, study: Study, seed: int) -> "TobiiTracker":
        return cls(protocol.tracker)

    def now_us(self) -> int:
        """The SDK's clock, by a measured offset: asking the SDK could block behind another call."""
        return real_time_us() + self._offset_us

    def start(self, feed: Feed) -> Future[None]:
        def start() -> None:
            with self._starting:  # Or one that hung and woke up would subscribe a second time.
                self._start(feed)

        return in_thread(start)

    def stop(self) -> None:
        self._stopped.set()
        futures.wait([in_thread(self._release)], STOP_TIMEOUT_S)

    def explain_silence(self) -> Future[None]:
        """A Tobii skips samples while it sees no eyes, so one that answers is taken to work."""

        def ask() -> None:
            self._tracker.get_gaze_output_frequency()

        return in_thread(ask)

    def restore_rate(self) -> Future[float]:
        return in_thread(lambda: self._set_rate(self._tracker))

    def _open(self) -> Device:
        tracker = self._find()
        self._serial = tracker.serial_number
        if self._set_rate(tracker) != self._rate_hz:
            rates_hz = tracker.get_all_gaze_output_frequencies()
            raise TrackerError(
                f"The {tracker.model} cannot be set to {self._rate_hz:g} Hz. Set "
                f"tracker.rate_hz to one of: {listing(f'{rate:g}' for rate in rates_hz)}."
            )
        self._set_clock()
        try:
            area = tracker.get_display_area()
        except self._sdk.EyeTrackerDisplayAreaNotValidError:
            raise TrackerError(
                "The tracker does not yet know which screen it watches. Make a display setup in "
                "Tobii Pro Eye Tracker Manager."
            ) from None
        self._tracker = tracker  # Only now, so that one that failed half-way is opened afresh.
        return Device(
            model=tracker.model,
            rate_hz=self._rate_hz,
            serial=tracker.serial_number,
            firmware=tracker.firmware_version,
            display_area=DisplayArea(
                top_left_mm=area.top_left,
                top_right_mm=area.top_right,
                bottom_left_mm=area.bottom_left,
            ),
        )

    def _set_rate(self, tracker: Any) -> float:
        if tracker.get_gaze_output_frequency() != self._rate_hz:
            with suppress(Exception):  # What counts is the rate that is read back.
                if self._rate_hz in tracker.get_all_gaze_output_frequencies():
                    tracker.set_gaze_output_frequency(self._rate_hz)
        return float(tracker.get_gaze_output_frequency())

    def _find(self) -> Any:
        found: dict[str, Any] = {}
        for search in range(SEARCHES):  # The first search after plugging in often finds nothing.
            time.sleep(SEARCH_PAUSE_S if search else 0)
            with suppress(Exception):  # A search can also fail or time out.
                found = {each.serial_number: each for each in self._sdk.find_all_eyetrackers()}
            wanted = [s for s in found if s.casefold() == (self._serial or s).casefold()]
            if len(wanted) == 1:
                return found[wanted[0]]
        if not found:
            raise NoTrackerError(
                f"No Tobii tracker was found in {SEARCHES} searches. Check its cable, and that "
                "Tobii Pro Eye Tracker Manager sees it. If it does, you may need another version "
                "of Tobii's SDK. " + _other_sdk(self.versions["tobii_research"])
            )
        several = "Several trackers were found"
        problem = f"No tracker has the serial {self._serial}" if self._serial else several
        raise TrackerError(f"{problem}. Set tracker.serial to one of: {listing(found)}.")

    def _set_clock(self) -> None:
        readings = []
        for _ in range(5):
            before_us = real_time_us()
            sdk_us = self._sdk.get_system_time_stamp()
            trip_us = real_time_us() - before_us
            readings.append((trip_us, sdk_us - before_us - trip_us // 2))
        trip_us, offset_us = min(readings)
        if abs(offset_us - self._offset_us) > trip_us:  # Else the change may be the reading's own.
            self._offset_us = offset_us

    def _keep_clock(self, stopped: threading.Event) -> None:
        while not stopped.wait(1):
            with suppress(Exception):
                self._set_clock()

    def _start(self, feed: Feed) -> None:
        sdk = self._sdk
        self._stopped.set()
        if self._streams or self._tracker is None:
            self._release()
            self._tracker = None
            if self._open().display_area != self.device.display_area:
                self._tracker = None
                raise TrackerError(
                    "The tracker's display setup has changed. Stop, check it in Tobii Pro Eye "
                    "Tracker Manager, and go on with --resume."
                )
        self._stopped = threading.Event()
        threading.Thread(target=self._keep_clock, args=[self._stopped], daemon=True).start()
        self._subscribe(sdk.EYETRACKER_GAZE_DATA, partial(on_gaze, feed))
        with suppress(Exception):  # The session can do without the rest.
            self._subscribe(sdk.EYETRACKER_USER_POSITION_GUIDE, partial(on_position, feed))
        for notice in _NOTICES:
            with suppress(Exception):  # Each alone, as SDK 1 knows no buffer overflow.
                stream = getattr(sdk, f"EYETRACKER_NOTIFICATION_{notice.upper().replace(' ', '_')}")
                self._subscribe(stream, partial(self._on_notice, feed, notice))

    def _on_notice(self, feed: Feed, notice: str, details: dict[str, Any]) -> None:
        # A Spark changes its rate to calibrate, and putting that back is announced too.
        expected = (
            self.calibrator.is_active or details.get("gaze_output_frequency") == self._rate_hz
        )
        if notice != RATE_CHANGED or not expected:
            feed.notices.append(notice)

    def _subscribe(self, stream: str, callback: Callable[..., None]) -> None:
        # Noted first: the SDK remembers a subscription that failed, and unless that is undone it
        # lets the next one succeed without ever telling the device.
        self._streams.append(stream)
        self._tracker.subscribe_to(stream, callback, as_dictionary=True)

    def _release(self) -> None:
        while self._streams:
            with suppress(Exception):
                self._tracker.unsubscribe_from(self._streams.pop())
        with suppress(Exception):
            self.calibrator.leave()


class _TobiiCalibrator:
    def __init__(self, sdk: Any, tracker: Callable[[], Any]) -> None:
        self._sdk, self._tracker = sdk, tracker  # Each reconnection gives another tracker.
        self._calibration: Any = None
        self._collected: set[Point] = set()

    @property
    def is_active(self) -> bool:
        return self._calibration is not None

    def begin(self) -> Future[None]:
        def begin() -> None:
            self._calibration = self._sdk.ScreenBasedCalibration(self._tracker())
            with suppress(Exception):  # A killed program leaves the tracker in calibration mode.
                self._calibration.leave_calibration_mode()
            self._calibration.enter_calibration_mode()
            self._collected = set()

        return in_thread(begin)

    def collect(self, point: Point) -> Future[bool]:
        def collect() -> bool:
            calibration = self._calibration
            if point in self._collected:
                calibration.discard_data(*point)
            self._collected.add(point)
            # A timeout is reported as success too. Only `compute` tells which points have data.
            return any(
                calibration.collect_data(*point) == self._sdk.CALIBRATION_STATUS_SUCCESS
                for _ in range(COLLECT_TRIES)
                if calibration is self._calibration  # Or the operator has started again.
            )

        return in_thread(collect)

    def compute(self) -> Future[Computed | None]:
        return in_thread(self._compute)

    def end(self) -> Future[None]:
        return in_thread(self.leave)

    def restore(self, data: bytes) -> Future[None]:
        return in_thread(lambda: self._tracker().apply_calibration_data(data))

    def leave(self) -> None:
        try:
            if self._calibration:
                self._calibration.leave_calibration_mode()
        finally:
            self._calibration = None

    def _compute(self) -> Computed | None:
        sdk, before = self._sdk, self._held_calibration()
        try:
            result = self._calibration.compute_and_apply()
        except ValueError:  # Its answer to a success with no points.
            return None
        if result.status != sdk.CALIBRATION_STATUS_SUCCESS:
            return None
        used = tuple(
            point.position_on_display_area
            for point in result.calibration_points
            if any(
                sdk.VALIDITY_VALID_AND_USED in (each.left_eye.validity, each.right_eye.validity)
                for each in point.calibration_samples
            )
        )
        data = self._held_calibration()
        return Computed(data, used, unchanged=bool(data) and data == before)

    def _held_calibration(self) -> bytes:
        """Empty if the tracker holds none or will not give it, which must not stop a session."""
        with suppress(Exception):
            return self._tracker().retrieve_calibration_data() or b""
        return b""
