"""A tracker that watches a simulated observer. It adds noise, and an offset until calibrated."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future

import numpy as np

from gazelab.experiment.screens.views import Stimulus, View
from gazelab.experiment.simulation.autopilot import autopilot
from gazelab.experiment.simulation.observer import Observer
from gazelab.experiment.trackers.blocking_calls import done
from gazelab.experiment.trackers.software_source import GeneratedTracker, PretendCalibrator
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.gaze import EYE_COLUMNS
from gazelab.session.info import Device, DisplayArea
from gazelab.study import Study

UNCALIBRATED_DEG = 2.5
RESIDUAL_DEG = 0.22
"""The spread, on each axis, of what a calibration leaves."""
_AHEAD_S = 2.5


class SimulatedTracker(GeneratedTracker):
    """Its frame has the origin at the screen's centre, x right, y up and z towards the viewer."""

    def __init__(
        self,
        protocol: Protocol,
        study: Study,
        seed: int,
        virtual_clock: Callable[[], int] | None = None,
    ) -> None:
        super().__init__(protocol, virtual_clock)
        x_mm, y_mm = self._screen.width_mm / 2, self._screen.height_mm / 2
        area = DisplayArea(
            top_left_mm=(-x_mm, y_mm, 0),
            top_right_mm=(x_mm, y_mm, 0),
            bottom_left_mm=(-x_mm, -y_mm, 0),
        )
        self.device = Device(model="simulated", rate_hz=self._rate_hz, display_area=area)
        self.observer = Observer(protocol, study, seed)
        self.autopilot = autopilot(lambda: self.observer.count)
        self.calibrator = _SimulatedCalibrator(self)
        self._random = draw = np.random.default_rng(seed)
        self._noise_deg = draw.uniform(0.04, 0.09)
        self._pupil_mm = draw.uniform(3, 4.5)
        turn = draw.uniform(0, 2 * np.pi)
        self.offset_deg: Floats = UNCALIBRATED_DEG * np.array([[np.cos(turn), np.sin(turn)]] * 2)
        # Samples are made ahead in blocks, which is many times faster than one at a time.
        self._ahead: Floats = np.empty((0, 0))
        self._ahead_first = 0
        self._view: View | None = None

    @classmethod
    def connect(cls, protocol: Protocol, study: Study, seed: int) -> "SimulatedTracker":
        return cls(protocol, study, seed)

    def preview(self, stimuli: Iterable[Stimulus]) -> None:
        self.observer.look_over(stimuli)

    def sees(self, view: View, flip_us: int) -> None:
        if view is not self._view:
            self._view = view
            with self._lock:
                if self.observer.sees(view, flip_us / 1e6):
                    self._send(flip_us)
                    self._ahead = self._ahead[:0]
        super().sees(view, flip_us)

    def set_offset(self, offset_deg: Floats) -> None:
        """From now on, each eye's (x, y) is off by this much."""
        with self._lock:
            self.offset_deg, self._ahead = offset_deg, self._ahead[:0]

    def draw_residual_deg(self) -> Floats:
        with self._lock:
            return self._random.normal(0, RESIDUAL_DEG, (2, 2))

    def samples(self, first: int, count: int) -> Floats:
        start = first - self._ahead_first
        if start + count > len(self._ahead):
            self._ahead = self._measure(first, count + round(_AHEAD_S * self._rate_hz))
            self._ahead_first, start = first, 0
        return self._ahead[start : start + count]

    def _measure(self, first: int, count: int) -> Floats:
        screen, block = self._screen, self.blank_samples(first, count)
        time_s = block[:, 0] / 1e6
        x_px, y_px, shut = self.observer.gaze_px(time_s)
        error_deg = self._random.normal(0, self._noise_deg, (count, 2, 2)) + self.offset_deg
        px = np.stack([x_px, y_px], axis=1)[:, None] + error_deg * screen.px_per_deg
        norm = px / (screen.width_px, screen.height_px)
        sway = np.sin(time_s[:, None, None] * (0.31, 0.23, 0.17))
        eyes = np.ones((count, 2, len(EYE_COLUMNS)))
        eyes[..., 0:2] = norm.round(5)
        eyes[..., 2:4] = ((norm - 0.5) * (screen.width_mm, -screen.height_mm)).round(1)
        eyes[..., 4] = 0
        places_mm = np.array([(-31, 0, screen.distance_mm), (31, 0, screen.distance_mm)])
        eyes[..., 6:9] = (places_mm + 4 * sway).round(1)
        eyes[..., 10] = (self._pupil_mm + 0.2 * sway[..., 0]).round(2)
        block[~shut, 2:] = eyes.reshape(count, -1)[~shut]
        return block


class _SimulatedCalibrator(PretendCalibrator):
    def __init__(self, tracker: SimulatedTracker) -> None:
        super().__init__()
        self._tracker = tracker

    def fit(self) -> bytes:
        self.restore(data := self._tracker.draw_residual_deg().tobytes())
        return data

    def restore(self, data: bytes) -> Future[None]:
        self._tracker.set_offset(np.frombuffer(data).reshape(2, 2))
        return done(None)
