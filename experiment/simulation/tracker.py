"""A tracker that watches a simulated observer. It adds noise, and an offset until calibrated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future

import numpy as np

from gazelab.experiment.screens.views import Dot, Stimulus, View
from gazelab.experiment.simulation.autopilot import autopilot
from gazelab.experiment.simulation.participant import Participant
from gazelab.experiment.trackers.blocking_calls import T, done
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS
from gazelab.experiment.trackers.software_source import GeneratedTracker, PretendCalibrator
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import PlannedTrial, Step
from gazelab.session.gaze import EYE_COLUMNS
from gazelab.session.info import Device, DisplayArea
from gazelab.session.trials import Input
from gazelab.study import Study

UNCALIBRATED_DEG = 2.5
RESIDUAL_DEG = 0.22
"""The spread, on each axis, of what a calibration leaves."""
_AHEAD_S = 2.5
_DROPOUT_S = 0.05
_PUPILS = [SAMPLE_COLUMNS.index(f"{eye}_pupil_mm") for eye in ("left", "right")]


class SimulatedTracker(GeneratedTracker):
    """Its frame has the origin at the screen's centre, x right, y up and z towards the viewer."""

    def __init__(
        self,
        protocol: Protocol,
        study: Study,
        seed: int,
        virtual_clock: Callable[[], int] | None = None,
        study_seed: int = 0,
    ) -> None:
        super().__init__(protocol, virtual_clock)
        x_mm, y_mm = self._screen.width_mm / 2, self._screen.height_mm / 2
        area = DisplayArea(
            top_left_mm=(-x_mm, y_mm, 0),
            top_right_mm=(x_mm, y_mm, 0),
            bottom_left_mm=(-x_mm, -y_mm, 0),
        )
        self.device = Device(model="simulated", rate_hz=self._rate_hz, display_area=area)
        self.calibrator = _SimulatedCalibrator(self)
        self._random = draw = np.random.default_rng(seed)
        self._noise_deg = draw.uniform(0.04, 0.09)
        self._person = Participant(protocol, study, seed, study_seed, draw.uniform(3, 4.5))
        self.autopilot = autopilot(lambda: self._person.observer.count)
        self._loss = protocol.simulation.loss_percent / 100
        self._dropouts = np.random.default_rng([seed, 2])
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
        self._person.appearance.look_over(stimuli)

    def plays(self, group: str, answers: Mapping[str, str]) -> None:
        self._person.susceptibility.belongs_to(group, answers)

    def sees(self, view: View, flip_us: int) -> None:
        if view is not self._view:
            before, self._view = self._view, view
            if not _same_to_the_eyes(before, view):
                self._react(flip_us, lambda: self._person.sees(view, flip_us / 1e6))
        super().sees(view, flip_us)

    def meets(self, trial: PlannedTrial, step: Step, view: View, onset_us: int) -> Sequence[Input]:
        return self._react(onset_us, lambda: self._person.meets(trial, step, view, onset_us))

    def _react(self, time_us: int, reaction: Callable[[], T]) -> T:
        """Drop or mend the samples that were made ahead, as far as the reaction outdates them."""
        observer, pupil = self._person.observer, self._person.pupil
        with self._lock:
            plans, changes = observer.plans, pupil.changes
            result = reaction()
            if observer.plans != plans:
                self._send(time_us)
                self._ahead = self._ahead[:0]
            elif pupil.changes != changes and len(unsent := self._unsent):
                valid = np.isfinite(unsent[:, _PUPILS])
                unsent[:, _PUPILS] = np.where(valid, self._pupil_mm(unsent[:, 0] / 1e6), np.nan)
            return result

    @property
    def _unsent(self) -> Floats:
        return self._ahead[self._next - self._ahead_first :]

    def _pupil_mm(self, time_s: Floats) -> Floats:
        return self._person.pupil.measured_mm(time_s, self._person.observer.blinks).round(2)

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
        x_px, y_px, lost = self._person.observer.gaze_px(time_s)
        if self._loss:
            spans = ((time_s - time_s[0]) / _DROPOUT_S + 1e-3).astype(int)
            lost |= (self._dropouts.random(spans[-1] + 1) < self._loss)[spans]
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
        eyes[..., 10] = self._pupil_mm(time_s)
        np.copyto(block[:, 2:], eyes.reshape(count, -1), where=~lost[:, None])
        return block


def _same_to_the_eyes(before: View | None, view: View) -> bool:
    """A dot that shrinks or bursts is a new view at every frame."""
    if not (isinstance(before, Dot) and isinstance(view, Dot)):
        return False
    return (before.x_px, before.y_px) == (view.x_px, view.y_px)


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
