"""What a tracker that can be calibrated offers besides its gaze."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gazelab.protocols.schema.procedure import Point

COLLECT_TRIES = 2
"""How often `collect` may ask the device, which can block for 10 s each time."""


class PointResult(NamedTuple):
    """Where the tracker itself puts an eye's gaze at a calibration point, if it saw that eye."""

    eye: str
    target_norm: Point
    gaze_norm: Point | None


@dataclass(frozen=True)
class Computed:
    """A calibration that the tracker has applied."""

    data: bytes
    points: tuple[Point, ...]
    """Those at which it had usable data."""
    unchanged: bool = False
    results: tuple[PointResult, ...] = ()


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


class SelfCalibrator(ABC):
    """A tracker that goes through all the points at its own pace, in a window of its own."""

    point: Point | None = None
    """The one that it is showing."""

    @abstractmethod
    def calibrate(self, points: Sequence[Point]) -> Future[Computed | None]:
        """Calibrate, and close the window. None if that gave no calibration."""

    @abstractmethod
    def cancel(self) -> None:
        """End a calibration that is under way, without waiting for that."""
