"""The mouse as a tracker, for trying a study out."""

from collections.abc import Callable

from gazelab.experiment.screens.views import XY
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS
from gazelab.experiment.trackers.generated import GeneratedTracker
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.info import Device, Source


class MouseTracker(GeneratedTracker):
    """Both eyes are where `pointer_px` says. It has no eye position and no pupil."""

    source: Source = "mouse"

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self.device = Device(model="mouse", rate_hz=self._rate_hz)
        self.pointer_px: Callable[[], XY | None] = lambda: None

    def _samples(self, first: int, count: int) -> Floats:
        block = self._blank_samples(first, count)
        if place := self.pointer_px():
            values = place[0] / self._screen.width_px, place[1] / self._screen.height_px, 1
            for eye in ("left", "right"):
                names = f"{eye}_x_norm", f"{eye}_y_norm", f"{eye}_point_valid"
                block[:, [SAMPLE_COLUMNS.index(name) for name in names]] = values
        return block
