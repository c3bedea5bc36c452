"""The mouse as a tracker, for trying a study out."""

from collections.abc import Callable

from gazelab.experiment.displays.display import Display
from gazelab.experiment.screens.views import XY
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS
from gazelab.experiment.trackers.software_source import GeneratedTracker, PretendCalibrator
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.info import Device
from gazelab.study import Study


class MouseTracker(GeneratedTracker):
    """Both eyes are where the pointer is. It has no eye position and no pupil."""

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self.device = Device(model="mouse", rate_hz=self._rate_hz)
        self.calibrator = PretendCalibrator()
        self._pointer_px: Callable[[], XY | None] = lambda: None

    @classmethod
    def connect(cls, protocol: Protocol, study: Study, seed: int) -> "MouseTracker":
        return cls(protocol)

    def attach(self, display: Display) -> None:
        self._pointer_px = display.show_pointer()

    def samples(self, first: int, count: int) -> Floats:
        block = self.blank_samples(first, count)
        if place := self._pointer_px():
            values = place[0] / self._screen.width_px, place[1] / self._screen.height_px, 1
            for eye in ("left", "right"):
                names = f"{eye}_x_norm", f"{eye}_y_norm", f"{eye}_point_valid"
                block[:, [SAMPLE_COLUMNS.index(name) for name in names]] = values
        return block
