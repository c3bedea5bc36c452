"""Where a tracker's samples arrive. Appending is all that happens on the tracker's thread."""

import math
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.screens.views import XY, Head
from gazelab.geometry import Floats, Screen
from gazelab.session.gaze import COLUMNS
from gazelab.session.info import Device

SAMPLE_COLUMNS = COLUMNS[1:]
"""The columns of a block of samples: those of the gaze file, but for the run."""
_COLUMN = {name: index for index, name in enumerate(SAMPLE_COLUMNS)}
_KEPT_S = 3
CONNECTION_LOST = "connection lost"
RATE_CHANGED = "gaze output frequency changed"


class Feed:
    """Passes every block of samples to the recorder, and keeps the last seconds for the session."""

    def __init__(self, screen: Screen, device: Device) -> None:
        self.record: Callable[[Floats], None] | None = None
        self.received = 0
        self.notices: deque[str] = deque()
        self.eye_places: tuple[XY | None, XY | None] = None, None
        self.eye_distance_mm: float | None = None
        """From a tracker that cannot say where the screen is."""
        self._recent: deque[Floats] = deque(maxlen=round(_KEPT_S * (device.rate_hz or 60)))
        self._size_px = screen.width_px, screen.height_px
        self._area = device.display_area

    def add(self, block: Floats) -> None:
        if record := self.record:
            record(block)
        self._recent.append(block)
        self.received += len(block)
        while self._recent[0][-1, 0] < block[0, 0] - _KEPT_S * 1e6:
            self._recent.popleft()

    def between(self, start_us: float, end_us: float) -> Floats:
        """Recent samples from `start_us` up to, but not at, `end_us`."""
        blocks = []
        for block in reversed(self._recent.copy()):  # A copy, as the tracker's thread appends.
            blocks.append(block)
            if block[0, 0] < start_us:
                break
        samples = np.concatenate(blocks[::-1] or [np.empty((0, len(SAMPLE_COLUMNS)))])
        return samples[(samples[:, 0] >= start_us) & (samples[:, 0] < end_us)]

    def gaze_px(self, samples: Floats, eye: str) -> Floats:
        """One eye's screen positions, with NaN wherever it is flagged as lost."""
        first = _COLUMN[f"{eye}_x_norm"]
        valid = samples[:, _COLUMN[f"{eye}_point_valid"], None] == 1
        return np.where(valid, samples[:, first : first + 2] * self._size_px, np.nan)

    def sees_eyes(self, samples: Floats) -> NDArray[np.bool_]:
        """For each sample, whether it has a position of either eye."""
        left, right = (np.isfinite(self.gaze_px(samples, eye)[:, 0]) for eye in BOTH_EYES)
        seen: NDArray[np.bool_] = left | right
        return seen

    def latest_gaze_px(self) -> tuple[XY | None, XY | None]:
        (width, height), norms = self._size_px, self._latest("x_norm", 2, "point_valid")
        left, right = ((xy[0] * width, xy[1] * height) if xy else None for xy in norms)
        return left, right

    def head(self) -> Head:
        origins = [origin for origin in self._latest("origin_x_mm", 3, "origin_valid") if origin]
        if not origins or self._area is None:
            return Head(*self.eye_places, self.eye_distance_mm)
        distances_mm = self._area.from_corner_mm(np.array(origins))[:, 2].tolist()
        distance_mm = sum(distances_mm) / len(origins)
        # A tracker that was never set up has no plane to measure from.
        return Head(*self.eye_places, distance_mm if math.isfinite(distance_mm) else None)

    def _latest(self, first: str, count: int, flag: str) -> Iterator[list[float] | None]:
        """Each eye's values in the newest sample, if they are valid."""
        row: list[float] = self._recent[-1][-1].tolist() if self._recent else []
        for eye in BOTH_EYES:
            values = row[(start := _COLUMN[f"{eye}_{first}"]) : start + count]
            valid = row and row[_COLUMN[f"{eye}_{flag}"]] == 1 and math.isfinite(sum(values))
            yield values if valid else None
