"""What a tracker that can be calibrated offers besides its gaze."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol

from gazelab.protocols.schema.procedure import Point

COLLECT_TRIES = 2
"""How often `collect` may ask the device, which can block for 10 s each time."""


@dataclass(frozen=True)
class Computed:
    """A calibration that the tracker has applied."""

    data: bytes
    points: tuple[Point, ...]
    """Those at which it had usable data."""
    unchanged: bool = False


class Calibrator(Protocol):
    def begin(self) -> Future[None]:
        """Enter calibration mode, with no point collected."""

    def collect(self, point: Point) -> Future[bool]:
        """Collect data at a point, in place of any from before. False if there is surely none."""

    def compute(self) -> Future[Computed | None]:
        """Compute and apply a calibration. After None, the tracker holds its earlier one."""

    def end(self) -> Future[None]:
        """Leave calibration mode, if in it."""

    def restore(self, data: bytes) -> Future[None]:
        """Apply a calibration computed earlier."""
